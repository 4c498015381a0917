import click

from rocsmith.api.commands import Rocsmith
from rocsmith.cli.common import CommandOutput, command_named
from rocsmith.report import terminal
from rocsmith.report.document import ReportTarget
from rocsmith.spec.targets import Target


@command_named("targets")
@click.argument("words", nargs=-1, metavar="[LIST]")
def command(api: Rocsmith, words: tuple[str, ...]) -> CommandOutput:
    """Show what a list of targets means, or every target that is known, with its stacks.

    A target is a gfx name with features (gfx90a:xnack-) or compute units (gfx90a@110), a product
    (RX 7600), a code name (Navi 33), a family (gfx110X) or a version as in HSA_OVERRIDE_GFX_VERSION
    (10.3.0).
    """
    targets = api.targets(" ".join(words))
    cards = targets if words else [card for target in targets for card in target.on_every_card()]
    stacks = api.stacks_for(" ".join(words))

    def row(card: Target) -> tuple[object, ...]:
        facts = ReportTarget.of(card)
        stack_names = (
            stack if processor == card.name else f"{stack} (as {processor})"
            for stack, processor in stacks[card.name].items()
        )
        return (
            card,
            facts.compute_units or "",
            facts.wave,
            facts.database or "",
            ", ".join(facts.products),
            ", ".join(stack_names),
        )

    headers = ("Target", "Compute units", "Wave", "Database", "Products", "Stacks")
    listed = [
        ReportTarget.of(target).model_dump() | {"stacks": stacks[target.name]} for target in targets
    ]
    return CommandOutput({"targets": listed}, lambda: terminal.table(headers, map(row, cards)))
