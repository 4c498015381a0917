from pathlib import Path
from typing import Any

import click

from rocsmith.cli.common import (
    App,
    Outcome,
    command_named,
    gfx_option,
    stack_option,
    workload_option,
)
from rocsmith.errors import BuildError
from rocsmith.pipeline.order import DEFAULT_FORMATS, FORMATS, Order
from rocsmith.pipeline.release import release_into
from rocsmith.pipeline.result import Result
from rocsmith.report import folder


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
@click.option("--out", type=click.Path(path_type=Path), default="dist", show_default=True)
def command(app: App, stack: str, out: Path, **asked: Any) -> Outcome:
    """Build a stack, test its packages, and write them with an image and a report."""
    inputs = app.inputs(stack)
    order = Order.parse(inputs, **asked)
    folder.prepare(out)
    try:
        result = release_into(inputs, order, out)
    except BuildError as error:
        failed = Result(f"stack:{stack}", order.targets, order.workloads, error=error.message)
        folder.write(failed, out, replace_artifacts=True)
        raise
    folder.write(result, out, replace_artifacts=True)
    return Outcome.of(result, out)
