from typing import Any

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named, workload_option
from rocsmith.cli.rejections import ReportsOption
from rocsmith.cli.subjects import WithCommand, takes_subject, timeout_option


@command_named("precompile", WithCommand)
@takes_subject
@workload_option
@timeout_option
@click.option("--out", cls=ReportsOption, required=True, help="For the databases.")
def command(api: Rocsmith, **options: Any) -> CommandOutput:
    """Make kernel databases with a subject's own MIOpen and compiler.

    With COMMAND, they hold what that command asks of MIOpen, and the kernels of any --workload.
    """
    return CommandOutput.of(api.precompile(**options))
