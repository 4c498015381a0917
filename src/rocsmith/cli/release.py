from pathlib import Path

import click

from rocsmith.cli.common import (
    App,
    Outcome,
    command_named,
    gfx_option,
    stack_option,
    workload_option,
)
from rocsmith.errors import BuildError, UsageError, suggest
from rocsmith.pipeline.release import DEFAULT_FORMATS, FORMATS, release
from rocsmith.pipeline.result import Result
from rocsmith.pipeline.sources import stands_alone
from rocsmith.pipeline.stack import choose_targets
from rocsmith.report import folder


@command_named("release")
@stack_option
@gfx_option
@workload_option
@click.option(
    "--format",
    "formats",
    default=",".join(DEFAULT_FORMATS),
    show_default=True,
    metavar="LIST",
    help=f"Of {', '.join(FORMATS)}.",
)
@click.option("--out", type=click.Path(path_type=Path), default="dist", show_default=True)
def command(
    app: App, stack: str, gfx: str | None, workloads: tuple[str, ...], formats: str, out: Path
) -> Outcome:
    """Build a stack, test its packages, and write them with an image and a report."""
    wanted = formats.lower().replace(",", " ").split()
    for name in wanted or [formats]:
        if name not in FORMATS:
            raise UsageError(f'Unknown format "{name}". {suggest(name, FORMATS)}')
    inputs = app.inputs(stack)
    if set(wanted) == {"oci"} and not inputs.spec.image:
        raise UsageError(f"The stack {stack} has no image.", fix='Name one in "release.image".')
    if set(wanted) == {"source"} and not any(map(stands_alone, inputs.spec.recipes.values())):
        raise UsageError(f"The stack {stack} has no recipe that is built from source alone.")
    targets = choose_targets(inputs, gfx)
    chosen = app.project.workloads(workloads or inputs.spec.release.workloads)
    folder.prepare(out)
    try:
        result = release(inputs, targets, chosen, wanted).deliver(out)
    except BuildError as error:
        folder.write(
            Result(f"stack:{stack}", targets, chosen, error=error.message),
            out,
            replace_artifacts=True,
        )
        raise
    folder.write(result, out, replace_artifacts=True)
    return Outcome.of(result, out)
