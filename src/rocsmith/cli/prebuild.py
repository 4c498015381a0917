from pathlib import Path

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named
from rocsmith.report import terminal


@command_named("prebuild")
@click.argument("folder", required=False, type=click.Path(path_type=Path))
def command(api: Rocsmith, folder: Path | None) -> CommandOutput:
    """Build the virtual GPU and the probe with this machine's compiler, for a package of rocsmith.

    smoke and run then need no download. FOLDER is in rocsmith's own package by default. Name any
    other in ROCSMITH_PREBUILT when you use it.
    """
    made = api.prebuild(folder)
    return CommandOutput({"folder": str(made)}, lambda: terminal.line(f"Wrote {made}."))
