import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named, shortened, stack_option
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
def command(api: Rocsmith, stack: str | None, check: bool, moving: str | None) -> CommandOutput:
    """Pin every input of a stack by sha256. Pins move only with --update."""
    # A bare --update gives an empty name, and moves everything.
    update = True if moving == "" else moving or False
    relocked = api.lock(stack, check=check, update=update)
    name = f"lockfiles/{relocked.path.name}"
    if not relocked.changes:
        summary = f"{name} is up to date, with {len(relocked.lock.packages)} packages."
    elif check:
        flags = f" --update {moving}".rstrip() if update else ""
        summary = f"{name} has drifted. Run `rocsmith lock --stack {relocked.lock.stack}{flags}`."
    else:
        summary = f"Wrote {name}, with {len(relocked.lock.packages)} packages."
    changes = relocked.changes if check else shortened(relocked.changes)
    return CommandOutput(
        {"lock": name, "changes": relocked.changes},
        lambda: terminal.line("\n".join([*changes, summary])),
        exit_code=1 if check and relocked.changes else 0,
    )
