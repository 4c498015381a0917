import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named
from rocsmith.report import document, terminal


@command_named("targets")
@click.argument("words", nargs=-1, metavar="[LIST]")
def command(api: Rocsmith, words: tuple[str, ...]) -> CommandOutput:
    """Show what a list of targets means, or every target that is known.

    A target is a gfx name with features (gfx90a:xnack-) or compute units (gfx90a@110), a product
    (RX 7600), a family (gfx110X-dgpu) or a version as in HSA_OVERRIDE_GFX_VERSION (10.3.0).
    """
    targets = api.targets(" ".join(words))
    cards = targets if words else [card for target in targets for card in target.on_every_card()]
    keys = ("compute_units", "wave", "database")
    rows = [
        (card, *(facts[key] or "" for key in keys), ", ".join(facts["products"]))
        for card, facts in zip(cards, map(document.of_target, cards), strict=True)
    ]
    return CommandOutput(
        {"targets": [document.of_target(target) for target in targets]},
        lambda: terminal.table(("Target", "Compute units", "Wave", "Database", "Products"), rows),
    )
