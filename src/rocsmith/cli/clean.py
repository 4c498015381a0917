import click
from rich.filesize import decimal

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named
from rocsmith.report import terminal


@command_named("clean")
@click.option(
    "--store", is_flag=True, help="Also remove downloads that this project's locks do not need."
)
def command(api: Rocsmith, store: bool) -> CommandOutput:
    """Remove roots and build caches. Downloads stay."""
    freed = api.clean(store=store)
    return CommandOutput(
        {"freed": freed}, lambda: terminal.line(f"Freed {decimal(freed)} in {api.home}.")
    )
