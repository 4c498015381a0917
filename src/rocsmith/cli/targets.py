import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named
from rocsmith.report import document, terminal
from rocsmith.spec.targets import Target


@command_named("targets")
@click.argument("words", nargs=-1, metavar="[LIST]")
def command(api: Rocsmith, words: tuple[str, ...]) -> CommandOutput:
    """Show what a list of targets means, or every target that is known, with its stacks.

    A target is a gfx name with features (gfx90a:xnack-) or compute units (gfx90a@110), a product
    (RX 7600), a family (gfx110X-dgpu) or a version as in HSA_OVERRIDE_GFX_VERSION (10.3.0).
    """
    targets = api.targets(" ".join(words))
    cards = targets if words else [card for target in targets for card in target.on_every_card()]
    stacks, keys = api.stacks_for(" ".join(words)), ("compute_units", "wave", "database")

    def row(card: Target) -> tuple[object, ...]:
        facts, own = document.of_target(card), stacks[card.name].items()
        names = (name if code == card.name else f"{name} (as {code})" for name, code in own)
        products = ", ".join(facts["products"])
        return card, *(facts[key] or "" for key in keys), products, ", ".join(names)

    headers = ("Target", "Compute units", "Wave", "Database", "Products", "Stacks")
    return CommandOutput(
        {"targets": [document.of_target(each) | {"stacks": stacks[each.name]} for each in targets]},
        lambda: terminal.table(headers, map(row, cards)),
    )
