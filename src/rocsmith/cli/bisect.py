from pathlib import Path
from typing import Any

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named, gfx_option, workload_option
from rocsmith.cli.subjects import device_option, environment_option, parse_variables
from rocsmith.report import diagnosis


@command_named("bisect")
@click.argument("good_lock", type=click.Path(path_type=Path))
@click.argument("bad_lock", type=click.Path(path_type=Path))
@gfx_option
@workload_option
@device_option("virtual")
@environment_option
@click.option("--root", metavar="NAME", help="Test this root of the locks. Default: what ships.")
def command(api: Rocsmith, env: tuple[str, ...], **options: Any) -> CommandOutput:
    """Find the changed packages that turn a workload from pass to fail."""
    found = api.bisect(env=parse_variables(env), **options)
    return CommandOutput(diagnosis.of_blame(found), lambda: diagnosis.show_blame(found))
