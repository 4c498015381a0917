from pathlib import Path

import click

from rocsmith.cli.common import App, Outcome, command_named, stack_option
from rocsmith.errors import UsageError
from rocsmith.pipeline.locking import relock
from rocsmith.report import terminal


@command_named("lock")
@stack_option
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the lock has drifted.")
@click.option(
    "--update",
    "moving",
    is_flag=False,
    flag_value="",
    metavar="[NAME]",
    help="Move to today's indexes: all, or those of a suite, root, recipe or package.",
)
def command(app: App, stack: str, check: bool, moving: str | None) -> Outcome:
    """Pin every input of a stack by sha256. Pins move only with --update."""
    if not check and app.project.folder != Path.cwd():
        raise UsageError("This folder has no recipes to lock.", fix="Run `rocsmith init` first.")
    update = moving or moving is not None
    relocked = relock(app.machine, app.project, stack, update=update)
    name = f"lockfiles/{relocked.path.name}"
    if relocked.changes and not check:
        relocked.write()
    if not relocked.changes:
        summary = f"{name} is up to date, with {len(relocked.lock.packages)} packages."
    elif check:
        flags = f" --update {moving}".rstrip() if update else ""
        summary = f"{name} has drifted. Run `rocsmith lock --stack {stack}{flags}`."
    else:
        summary = f"Wrote {name}, with {len(relocked.lock.packages)} packages."
    return Outcome(
        {"lock": name, "changes": relocked.changes},
        lambda: terminal.line("\n".join([*relocked.changes, summary])),
        int(check and bool(relocked.changes)),
    )
