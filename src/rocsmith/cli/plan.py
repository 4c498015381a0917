import click

from rocsmith.build import conan
from rocsmith.cli.common import App, Outcome, command_named, gfx_option, stack_option
from rocsmith.pipeline import stack as stages
from rocsmith.report import document, matrix, terminal


@command_named("plan")
@click.argument("recipes", nargs=-1, metavar="[RECIPE]...")
@stack_option
@gfx_option
@click.option("--matrix", "system", type=click.Choice(["github", "gitlab"]), help="Print shards.")
def command(
    app: App, recipes: tuple[str, ...], stack: str, gfx: str | None, system: str | None
) -> Outcome:
    """Say which recipes will be built, and why. Nothing is downloaded or built."""
    inputs = app.inputs(stack).only(recipes)
    targets = stages.choose_targets(inputs, gfx, to_release=bool(system))
    if system:
        shards = matrix.content(system, matrix.shards(stack, targets))
        return Outcome(
            {"matrix": shards}, lambda: click.echo(matrix.text(system, shards), nl=False)
        )
    planned, excluded = conan.plan(inputs, stages.names(targets)), stages.excluded(inputs, targets)
    rows = [
        (each.recipe, each.target or "", "cached" if each.cached else "build", "; ".join(each.why))
        for each in planned
    ]
    rows += [(recipe, target, "excluded", why) for recipe, target, why in excluded]
    return Outcome(
        {
            "targets": [document.of_target(target) for target in targets],
            "builds": [document.of_build(each) for each in planned],
            "excluded": [{"recipe": r, "target": t, "why": why} for r, t, why in excluded],
        },
        lambda: terminal.table(("Recipe", "Target", "Status", "Why"), rows),
    )
