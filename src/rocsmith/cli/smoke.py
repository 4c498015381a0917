from pathlib import Path

import click

from rocsmith.cli.common import App, Outcome, baseline_option, command_named, workload_option
from rocsmith.cli.subjects import device_option, takes_subject, timeout_option
from rocsmith.pipeline.checks import smoke_subject
from rocsmith.pipeline.subjects import Choice
from rocsmith.report.folder import Folder
from rocsmith.smoke.suite import Device


@command_named("smoke")
@takes_subject
@workload_option
@device_option
@click.option("--no-kernel-db", is_flag=True, help="Hide precompiled kernels, so that all compile.")
@timeout_option
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="For the reports and the logs. Default: last-smoke in ROCSMITH_HOME.",
)
@baseline_option
def command(
    app: App,
    choice: Choice,
    workloads: tuple[str, ...],
    device: Device,
    no_kernel_db: bool,
    timeout: float,
    out: Path | None,
    baseline: Path | None,
) -> Outcome:
    """Run workloads through a subject's MIOpen on a virtual GPU, the CPU or a real GPU."""
    folder = Folder.at(out or app.machine.home / "last-smoke", baseline)
    result = smoke_subject(
        app.machine,
        app.project,
        choice,
        workloads,
        device=device,
        kernel_db=not no_kernel_db,
        timeout=timeout,
    )
    return Outcome.written(result, folder)
