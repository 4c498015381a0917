from pathlib import Path

import click

from rocsmith.cli.common import App, Outcome, command_named, gfx_option, workload_option
from rocsmith.pipeline.subjects import smoke_test
from rocsmith.report import folder
from rocsmith.smoke.cases import TIMEOUT_SECONDS


@command_named("smoke")
@click.argument("subject")
@gfx_option
@workload_option
@click.option("--device", type=click.Choice(["virtual"]), default="virtual", expose_value=False)
@click.option("--no-kernel-db", is_flag=True, help="Hide precompiled kernels, so that all compile.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=TIMEOUT_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="For each run of a workload.",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="For report.json and the logs. Default: last-smoke in ROCSMITH_HOME.",
)
def command(
    app: App,
    subject: str,
    gfx: str | None,
    workloads: tuple[str, ...],
    no_kernel_db: bool,
    timeout: float,
    out: Path | None,
) -> Outcome:
    """Run workloads through a subject's MIOpen on a virtual device.

    SUBJECT is stack:NAME for rocsmith's build, or upstream:NAME for Debian's.
    """
    chosen = app.project.workloads(workloads or ["default"])
    out = out or app.machine.home / "last-smoke"
    folder.prepare(out)
    result = smoke_test(
        app.machine, app.project, subject, gfx, chosen, kernel_db=not no_kernel_db, timeout=timeout
    )
    folder.write(result, out)
    return Outcome.of(result, out)
