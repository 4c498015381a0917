from dataclasses import asdict

import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named, gfx_option, is_verbose, stack_option
from rocsmith.report import builds, matrix
from rocsmith.report.document import ReportTarget

_STATUS = {"yes": "build", "maybe": "stage or build", "no": "stage"}
"""What is done for a build that is not cached, by whether it compiles."""


@command_named("plan")
@click.argument("recipes", nargs=-1, metavar="[RECIPE]...")
@stack_option
@gfx_option
@click.option("--matrix", "system", type=click.Choice(["github", "gitlab"]), help="Print shards.")
def command(
    api: Rocsmith, recipes: tuple[str, ...], stack: str | None, gfx: str | None, system: str | None
) -> CommandOutput:
    """Say which recipes will be built, and why. Nothing is downloaded or built."""
    stack = api.stack_name(stack)
    if system:
        shards = matrix.content(system, matrix.shards(stack, api.shards(stack=stack, gfx=gfx)))
        return CommandOutput(
            {"matrix": shards}, lambda: click.echo(matrix.text(system, shards), nl=False)
        )
    plan = api.plan(recipes, stack=stack, gfx=gfx)
    rows = []
    for build in plan.builds:
        status = "cached" if build.cached else _STATUS[build.compiles]
        rows.append(builds.Row(build.recipe, build.target, status, build.why))
    rows += [builds.Row(recipe, target, "excluded", [why]) for recipe, target, why in plan.excluded]
    content = {
        "targets": [ReportTarget.of(target).model_dump() for target in plan.targets],
        "builds": [asdict(build) for build in plan.builds],
        "excluded": [
            {"recipe": recipe, "target": target, "why": why}
            for recipe, target, why in plan.excluded
        ],
    }
    return CommandOutput(content, lambda: builds.show(rows, "Why", verbose=is_verbose()))
