import sys
from pathlib import Path
from typing import Any

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named, gfx_option
from rocsmith.errors import UsageError
from rocsmith.report import diagnosis


@command_named("triage")
@click.argument("log", metavar="FILE|-", type=click.Path(allow_dash=True))
@click.option(
    "--repro", type=click.Path(path_type=Path), metavar="DIR", help="Write a reproduction."
)
@click.option("--base", metavar="SUBJECT", help="To reproduce on. Default: the runtime image.")
@gfx_option
def command(api: Rocsmith, log: str, **options: Any) -> CommandOutput:
    """Find the likely cause, the target, the versions and the workloads in a log or a thread."""
    if log == "-" and sys.stdin is None:
        raise UsageError("Standard input is closed.", fix="Name a file.")
    found = api.triage(sys.stdin.buffer if log == "-" else Path(log), **options)
    return CommandOutput(
        diagnosis.of_triage(found, api.targets()), lambda: diagnosis.show_triage(found)
    )
