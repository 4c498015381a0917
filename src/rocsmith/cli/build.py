import click

from rocsmith.cli.common import App, Outcome, command_named, gfx_option, remote_option, stack_option
from rocsmith.pipeline import stack as stages
from rocsmith.pipeline.result import Result
from rocsmith.report import document, terminal


@command_named("build")
@click.argument("recipes", nargs=-1, metavar="[RECIPE]...")
@stack_option
@gfx_option
@remote_option
def command(app: App, recipes: tuple[str, ...], stack: str, gfx: str | None) -> Outcome:
    """Build recipes and those they require, without testing or packaging them."""
    inputs = app.inputs(stack).only(recipes)
    targets = stages.choose_targets(inputs, gfx, to_release=False)
    built = stages.build(inputs, targets)
    rows = [
        (b.recipe, b.target or "", "cached" if b.cached else "built", str(b.folder)) for b in built
    ]
    rows += [
        (name, target, "excluded", why) for name, target, why in stages.excluded(inputs, targets)
    ]
    return Outcome(
        document.of_result(Result(f"stack:{stack}", targets, builds=built)),
        lambda: terminal.table(("Recipe", "Target", "Status", "Folder"), rows),
    )
