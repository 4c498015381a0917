from typing import Any

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named
from rocsmith.cli.rejections import ReportsOption
from rocsmith.cli.subjects import takes_subject


@command_named("audit")
@takes_subject
@click.option("--out", cls=ReportsOption, help="Write the reports there too.")
def command(api: Rocsmith, **options: Any) -> CommandOutput:
    """Find what will break in a ROCm build by reading its files."""
    return CommandOutput.of(api.audit(**options))
