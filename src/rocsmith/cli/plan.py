import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named, gfx_option, stack_option
from rocsmith.report import document, matrix, terminal


@command_named("plan")
@click.argument("recipes", nargs=-1, metavar="[RECIPE]...")
@stack_option
@gfx_option
@click.option("--matrix", "system", type=click.Choice(["github", "gitlab"]), help="Print shards.")
def command(
    api: Rocsmith, recipes: tuple[str, ...], stack: str, gfx: str | None, system: str | None
) -> CommandOutput:
    """Say which recipes will be built, and why. Nothing is downloaded or built."""
    if system:
        shards = matrix.content(system, matrix.shards(stack, api.shards(stack=stack, gfx=gfx)))
        return CommandOutput(
            {"matrix": shards}, lambda: click.echo(matrix.text(system, shards), nl=False)
        )
    plan = api.plan(recipes, stack=stack, gfx=gfx)
    targets, planned, excluded = plan.targets, plan.builds, plan.excluded
    rows = [
        (each.recipe, each.target or "", "cached" if each.cached else "build", "; ".join(each.why))
        for each in planned
    ]
    rows += [(recipe, target, "excluded", why) for recipe, target, why in excluded]
    return CommandOutput(
        {
            "targets": [document.of_target(target) for target in targets],
            "builds": [document.of_build(each) for each in planned],
            "excluded": [{"recipe": r, "target": t, "why": why} for r, t, why in excluded],
        },
        lambda: terminal.table(("Recipe", "Target", "Status", "Why"), rows),
    )
