from typing import Any

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import (
    CommandOutput,
    baseline_option,
    command_named,
    gfx_option,
    remote_option,
    stack_option,
    workload_option,
)
from rocsmith.cli.rejections import ReportsOption
from rocsmith.packaging.formats import DEFAULT_FORMATS, FORMATS


@command_named("release")
@stack_option
@gfx_option
@workload_option
@click.option(
    "--format",
    "formats",
    metavar="LIST",
    help=f"Of {', '.join(FORMATS)}. Default: {','.join(DEFAULT_FORMATS)}.",
)
@click.option(
    "--image", "images", metavar="LIST", help="Files of containers/. Default: the stack's."
)
@click.option("--trim", is_flag=True, help="Drop other targets' code from the images' libraries.")
@click.option("--hardware", metavar="LIST", help="Targets that must be tested on a real GPU.")
@click.option("--out", cls=ReportsOption, default="dist", show_default=True)
@baseline_option
@remote_option
@click.option("--scheduler", metavar="ADDRESS", help="Run the tasks on this Dask cluster.")
@click.option("--shard", is_flag=True, help="Only build and test, and write what `merge` takes.")
def command(api: Rocsmith, **options: Any) -> CommandOutput:
    """Build a stack, test its packages, and write them with an image and a report."""
    return CommandOutput.of(api.release(**options))
