from pathlib import Path
from typing import Any

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, baseline_option, command_named, workload_option
from rocsmith.cli.rejections import ReportsOption
from rocsmith.cli.subjects import beside_option, device_option, takes_subject, timeout_option
from rocsmith.report.folder import DefaultFolder

_DEFAULT = "last-smoke"


@command_named("smoke")
@takes_subject
@workload_option
@device_option("auto")
@beside_option
@click.option("--no-kernel-db", is_flag=True, help="Hide precompiled kernels, so that all compile.")
@timeout_option
@click.option(
    "--out",
    cls=ReportsOption,
    in_home=_DEFAULT,
    help="For the reports and the logs. Default: last-smoke in ROCSMITH_HOME.",
)
@baseline_option
def command(api: Rocsmith, no_kernel_db: bool, out: Path | None, **options: Any) -> CommandOutput:
    """Run workloads through a subject's MIOpen and BLAS on a virtual GPU, the CPU or a GPU."""
    folder = out or DefaultFolder(api.home / _DEFAULT)
    return CommandOutput.of(api.smoke(kernel_db=not no_kernel_db, out=folder, **options))
