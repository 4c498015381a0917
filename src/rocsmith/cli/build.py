from typing import Any

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import (
    CommandOutput,
    command_named,
    gfx_option,
    is_verbose,
    remote_option,
    stack_option,
)
from rocsmith.report import builds
from rocsmith.report.document import Report


@command_named("build")
@click.argument("recipes", nargs=-1, metavar="[RECIPE]...")
@stack_option
@gfx_option
@remote_option
def command(api: Rocsmith, **options: Any) -> CommandOutput:
    """Build recipes and those they require, without testing or packaging them."""
    result = api.build(**options)
    built = result.built
    assert built
    rows = [
        builds.Row(
            build.recipe, build.target, "cached" if build.cached else "built", [build.folder]
        )
        for build in built.builds
    ]
    rows += [builds.Row(name, target, "excluded", [why]) for name, target, why in built.excluded]
    return CommandOutput(
        Report.of(result).content(), lambda: builds.show(rows, "Folder", verbose=is_verbose())
    )
