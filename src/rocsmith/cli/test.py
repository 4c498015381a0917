from pathlib import Path
from typing import Any

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import (
    CommandOutput,
    baseline_option,
    command_named,
    gfx_option,
    stack_option,
)
from rocsmith.cli.rejections import ReportsOption
from rocsmith.cli.subjects import (
    beside_option,
    device_option,
    environment_option,
    limit_option,
    parse_variables,
)
from rocsmith.report.folder import DefaultFolder

_DEFAULT = "last-test"


@command_named("test")
@click.argument("recipes", nargs=-1, metavar="[RECIPE]...")
@stack_option
@gfx_option
@click.option(
    "--base",
    metavar="SUBJECT",
    help="An image, a root or a prefix with a ROCm to build and run in, in place of the stack's.",
)
@device_option("cpu")
@beside_option
@environment_option
@limit_option
@click.option(
    "--out",
    cls=ReportsOption,
    in_home=_DEFAULT,
    help="For the reports and the logs. Default: last-test in ROCSMITH_HOME.",
)
@baseline_option
def command(api: Rocsmith, out: Path | None, env: tuple[str, ...], **options: Any) -> CommandOutput:
    """Build what has changed, and run the recipes' tests on each target. Nothing is packed.

    Without RECIPE, it takes the project's own recipes.
    """
    folder = out or DefaultFolder(api.home / _DEFAULT)
    return CommandOutput.of(api.test(out=folder, env=parse_variables(env), **options))
