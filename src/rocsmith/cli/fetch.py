from rich.filesize import decimal

from rocsmith.cli.common import App, Outcome, command_named, stack_option
from rocsmith.report import terminal


@command_named("fetch")
@stack_option
def command(app: App, stack: str) -> Outcome:
    """Download all that a stack's lock names, so that --offline works."""
    sizes = {}
    for lock in (app.machine.toolbox, app.inputs(stack).lock):
        app.machine.store.fetch(lock.downloads(), lock.suites)
        for file in lock.downloads():
            app.machine.store.verified(file, lock.suites[file.suite].moment)
            sizes[file.sha256] = file.size
        for pinned in lock.upstreams.values():
            sizes[pinned.sha256] = app.machine.store.upstream(pinned).stat().st_size
    size = sum(sizes.values())
    summary = f"The store has the {len(sizes)} files of {stack} ({decimal(size)})."
    return Outcome({"files": len(sizes), "size": size}, lambda: terminal.line(summary))
