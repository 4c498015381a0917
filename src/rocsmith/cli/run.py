from pathlib import Path
from typing import Any

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, baseline_option, command_named
from rocsmith.cli.rejections import ReportsOption
from rocsmith.cli.subjects import (
    WithCommand,
    beside_option,
    device_option,
    limit_option,
    takes_subject,
)
from rocsmith.report.folder import DefaultFolder

_DEFAULT = "last-run"


@command_named("run", WithCommand)
@takes_subject
@device_option("auto")
@beside_option
@limit_option
@click.option("--no-launch", is_flag=True, help="The program is not expected to launch a kernel.")
@click.option(
    "--out",
    cls=ReportsOption,
    in_home=_DEFAULT,
    help="For the reports, the logs and $ROCSMITH_OUT. Default: last-run in ROCSMITH_HOME.",
)
@baseline_option
def command(api: Rocsmith, out: Path | None, **options: Any) -> CommandOutput:
    """Run a program on a subject's own HIP runtime, once for each target.

    COMMAND sees the current folder, but what it writes there is thrown away. What it writes to
    $ROCSMITH_OUT is kept. Each test of GoogleTest, CTest and pytest gets a row in the reports.
    """
    return CommandOutput.of(api.run(out=out or DefaultFolder(api.home / _DEFAULT), **options))
