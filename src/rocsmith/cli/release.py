from pathlib import Path
from typing import Any

import click

from rocsmith.cli.common import (
    App,
    Outcome,
    baseline_option,
    command_named,
    gfx_option,
    remote_option,
    stack_option,
    workload_option,
)
from rocsmith.errors import BuildError, UsageError
from rocsmith.pipeline import shards
from rocsmith.pipeline.cluster import distribute
from rocsmith.pipeline.order import DEFAULT_FORMATS, FORMATS, Order
from rocsmith.pipeline.release import release
from rocsmith.pipeline.result import Result
from rocsmith.report.folder import Folder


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
@click.option("--out", type=click.Path(path_type=Path), default="dist", show_default=True)
@baseline_option
@remote_option
@click.option("--scheduler", metavar="ADDRESS", help="Run the tasks on this Dask cluster.")
@click.option("--shard", is_flag=True, help="Only build and test, and write what `merge` takes.")
def command(
    app: App,
    stack: str,
    out: Path,
    baseline: Path | None,
    scheduler: str | None,
    shard: bool,
    **asked: Any,
) -> Outcome:
    """Build a stack, test its packages, and write them with an image and a report."""
    if scheduler and (shard or not app.options.get("remote")):
        raise UsageError("--scheduler needs --remote, for the workers' results, and no --shard.")
    inputs = app.inputs(stack)
    order, folder = Order.parse(inputs, **asked), Folder.at(out, baseline)
    try:
        if shard:
            with shards.shard(inputs, order) as made:
                result = made.delivered(app.machine, out)
        else:
            elsewhere = (
                distribute(inputs, order, scheduler, app.options["remote"]) if scheduler else None
            )
            result = release(inputs, order, elsewhere).delivered(app.machine, out)
    except BuildError as error:
        failed = Result(f"stack:{stack}", order.targets, order.workloads, error=error.message)
        folder.write(failed, replace_artifacts=True)
        raise
    return Outcome.written(result, folder, replace_artifacts=True)
