from pathlib import Path

import click
from rich.filesize import decimal

from rocsmith.cli.common import App, Outcome, command_named, stack_option
from rocsmith.errors import UsageError
from rocsmith.lock import export
from rocsmith.report import folder, terminal


@command_named("fetch")
@stack_option
@click.option(
    "--export",
    "to",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write it all into one archive.",
)
@click.option(
    "--import",
    "source",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Load such an archive instead.",
)
def command(app: App, stack: str, to: Path | None, source: Path | None) -> Outcome:
    """Download all that a stack's lock names, so that --offline works."""
    if source and to:
        raise UsageError("Give --export or --import, and not both.")
    if source and not source.is_file():
        raise UsageError(f"There is no file {source}.")
    if to:
        folder.prepare(to.parent)
    if source:
        stack, files = export.load(app.machine.store, source)
    else:
        files = export.fetch(app.machine.store, (app.machine.toolbox, app.inputs(stack).lock))
    if to:
        export.write(files, stack, to)
    size = sum(file.stat().st_size for file in files)
    summary = f"{to or 'The store'} has the {len(files)} files of {stack} ({decimal(size)})."
    return Outcome({"files": len(files), "size": size}, lambda: terminal.line(summary))
