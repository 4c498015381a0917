from pathlib import Path

import click

from rocsmith.cli.common import App, Outcome, command_named, workload_option
from rocsmith.cli.subjects import takes_subject, timeout_option
from rocsmith.pipeline.checks import smoke_subject
from rocsmith.pipeline.subjects import Choice
from rocsmith.report import folder


@command_named("smoke")
@takes_subject
@workload_option
@click.option("--device", type=click.Choice(["virtual"]), default="virtual", expose_value=False)
@click.option("--no-kernel-db", is_flag=True, help="Hide precompiled kernels, so that all compile.")
@timeout_option
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="For report.json and the logs. Default: last-smoke in ROCSMITH_HOME.",
)
def command(
    app: App,
    choice: Choice,
    workloads: tuple[str, ...],
    no_kernel_db: bool,
    timeout: float,
    out: Path | None,
) -> Outcome:
    """Run workloads through a subject's MIOpen on a virtual device."""
    chosen = app.project.workloads(workloads or ["default"])
    out = out or app.machine.home / "last-smoke"
    folder.prepare(out)
    result = smoke_subject(
        app.machine, app.project, choice, chosen, kernel_db=not no_kernel_db, timeout=timeout
    )
    folder.write(result, out)
    return Outcome.of(result, out)
