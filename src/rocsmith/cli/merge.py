from pathlib import Path
from typing import Any

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, baseline_option, command_named, remote_option
from rocsmith.cli.rejections import ReportsOption


@command_named("merge")
@click.argument(
    "shards", nargs=-1, required=True, metavar="DIR...", type=click.Path(path_type=Path)
)
@click.option("--out", cls=ReportsOption, required=True)
@remote_option
@baseline_option
def command(api: Rocsmith, shards: tuple[Path, ...], **options: Any) -> CommandOutput:
    """Join the shards of a release, or releases for other targets, into one release."""
    return CommandOutput.of(api.merge(shards, **options))
