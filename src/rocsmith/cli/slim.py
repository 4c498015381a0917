from pathlib import Path
from typing import Any

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named, gfx_option, workload_option
from rocsmith.cli.rejections import ReportsOption
from rocsmith.cli.subjects import WithCommand, environment_option, parse_variables, timeout_option
from rocsmith.report.folder import DefaultFolder

_DEFAULT = "last-run"


@command_named("slim", WithCommand)
@click.argument("subject")
@gfx_option
@click.option(
    "--out", type=click.Path(path_type=Path), help="The folder, wheel or archive to make."
)
@click.option("--dry-run", is_flag=True, help="Print the sizes, and write nothing.")
@click.option(
    "--base", metavar="SUBJECT", help="What a wheel or a prefix runs over, for the proof."
)
@environment_option
@workload_option
@timeout_option
@click.option("--no-launch", is_flag=True, help="COMMAND is not expected to launch a kernel.")
@click.option("--no-proof", is_flag=True, help="Write the result without testing it.")
@click.option(
    "--reports",
    cls=ReportsOption,
    in_home=_DEFAULT,
    help="For the reports and the logs of the proof. Default: last-run in ROCSMITH_HOME.",
)
def command(
    api: Rocsmith, env: tuple[str, ...], reports: Path | None, **options: Any
) -> CommandOutput:
    """Cut a subject down to some targets, and prove that it still works on them.

    SUBJECT is a folder, a wheel, an image archive or docker:NAME. It is never written to. The
    workloads, and COMMAND if there is one, must launch the same kernels in the result as in the
    original. If they do not, nothing is written.
    """
    folder = None if options["dry_run"] else reports or DefaultFolder(api.home / _DEFAULT)
    return CommandOutput.of(api.slim(env=parse_variables(env), reports=folder, **options))
