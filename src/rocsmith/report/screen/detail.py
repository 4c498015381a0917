"""How much of a result is shown, and the wording that the parts of the screen share."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

from rich.text import Text

from rocsmith.report.terminal import prose
from rocsmith.report.wrapping import Item
from rocsmith.results.result import Result

Block = Sequence[Item]
"""Lines that belong together. A blank line follows them."""
_NAMED_TARGETS = 4


class Detail(IntEnum):
    """A failure is shown as USUAL, and a pass with the most detail that fits, up to USUAL."""

    LEAST = 0
    SHORT = 1
    USUAL = 2
    ALL = 3

    def most(self, usual: int) -> int | None:
        """Return how many of a list to show, as the end of a slice."""
        return None if self is Detail.ALL else usual


def left_out(count: int, indent: str = "  ") -> list[Text]:
    return [prose(f"{indent}... and {count:,} more, which --verbose lists.")] if count > 0 else []


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def targets(result: Result) -> list[str]:
    devices = dict.fromkeys(case.device for case in result.cases)
    return list(devices or map(str, result.targets))


def among(names: Iterable[str], every: Sequence[str], detail: Detail) -> str:
    """Name some of a result's targets, in the fewest words."""
    named = list(dict.fromkeys(names))
    if detail is Detail.ALL or len(named) <= _NAMED_TARGETS:
        return " ".join(named)
    if set(named) <= set(every):
        others = [name for name in every if name not in named]
        if not others:
            return f"all {len(every)} targets"
        if len(others) < _NAMED_TARGETS:
            return f"all but {' '.join(others)}"
    return " ".join(named) if detail is Detail.USUAL else f"{len(named)} targets"
