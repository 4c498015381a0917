from pathlib import Path

import click
from rich.filesize import decimal

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named, stack_option
from rocsmith.report import terminal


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
def command(api: Rocsmith, stack: str, to: Path | None, source: Path | None) -> CommandOutput:
    """Download all that a stack's lock names, so that --offline works."""
    got = api.fetch(stack, export_to=to, import_from=source)
    summary = f"{to or 'The store'} has the {got.files} files of {got.stack} ({decimal(got.size)})."
    return CommandOutput({"files": got.files, "size": got.size}, lambda: terminal.line(summary))
