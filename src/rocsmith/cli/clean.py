import click
from rich.filesize import decimal

from rocsmith.cli.common import App, Outcome, command_named
from rocsmith.pipeline.cleaning import clean
from rocsmith.report import terminal


@command_named("clean")
@click.option(
    "--store", is_flag=True, help="Also remove downloads that this project's locks do not need."
)
def command(app: App, store: bool) -> Outcome:
    """Remove roots and build caches. Downloads stay."""
    freed = clean(app.machine, app.project, store=store)
    return Outcome(
        {"freed": freed}, lambda: terminal.line(f"Freed {decimal(freed)} in {app.machine.home}.")
    )
