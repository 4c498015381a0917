"""A result in a terminal: first what to act on, then what ran, and last the verdict."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rich.text import Text

from rocsmith.report import terminal
from rocsmith.report.screen import attention, inventory
from rocsmith.report.screen.detail import Block, Detail, counted, targets
from rocsmith.report.terminal import prose
from rocsmith.report.wrapping import Item, laid_out
from rocsmith.results.result import UNTESTED, Result

COLUMNS = 80
LINES = 22
"""Of a screen's 24 lines, the prompt takes one, and a note on stderr may take another."""
_OUTCOMES = {"fail": "failed", "not-run": "not run", "pass": "passed", "limit": "at a known limit"}


def show(result: Result, *, verbose: bool = False) -> None:
    """Print a result. Unless it is verbose, a pass fits on one screen."""
    if verbose or result.status != "pass":
        detail = Detail.ALL if verbose else Detail.USUAL
        items = _spaced([*attention.blocks(result, detail), *_ending(result, detail)])
    else:
        items = _one_screen(result)
    width = terminal.width_of(terminal.console())
    terminal.show([*items, *_verdict(result, width)])


def _one_screen(result: Result) -> list[Item]:
    room = LINES - height(_verdict(result, COLUMNS))
    for detail in (Detail.USUAL, Detail.SHORT, Detail.LEAST):
        first, ending = list(attention.blocks(result, detail)), _ending(result, detail)
        if height(items := _spaced([*first, *ending])) <= room:
            return items
    lines = [item for block in first for item in block]
    for kept in range(min(len(lines), LINES), -1, -1):
        more = [prose(f"... and {len(lines) - kept} more.")] if lines[kept:] else []
        if height(items := _spaced([[*lines[:kept], *more], *ending])) <= room:
            break
    return items


def _ending(result: Result, detail: Detail) -> list[Block]:
    evidence = [] if UNTESTED in result.evidence else result.evidence
    blocks = [*inventory.blocks(result, detail), [prose(" ".join(evidence))] if evidence else []]
    return [[item for block in blocks for item in block]] if detail is Detail.LEAST else blocks


def height(items: Iterable[Item]) -> int:
    """Count the lines on a screen, where a long path takes several."""
    return sum(max(1, -(-line.cell_len // COLUMNS)) for line in laid_out(items, COLUMNS))


def _spaced(blocks: Sequence[Block]) -> list[Item]:
    return [item for block in blocks if block for item in (*block, Text())]


def _verdict(result: Result, width: int | None) -> list[Text]:
    """Return the last line, which starts with the status. A long summary goes above it."""
    word = Text(result.status.upper(), terminal.styled(result.status).style)
    summary = prose(f"{result.subject}: {_summary(result)}.")
    line = Text.assemble(word, "  ", summary)
    return [summary, word] if width and line.cell_len > width else [line]


def _summary(result: Result) -> str:
    statuses: Counter[str] = Counter(case.status for case in result.cases)
    parts = [f"{statuses[key]:,} {word}" for key, word in _OUTCOMES.items() if statuses[key]]
    for severity in ("warning",) if statuses["fail"] else ("error", "warning"):
        if codes := {finding.code for finding in result.findings if finding.severity == severity}:
            parts.append(counted(len(codes), severity))
    if not parts:
        parts.append("nothing wrong" if result.status == "pass" else "nothing checked")
    names = targets(result)
    where = " ".join(names) if len(names) <= 2 else f"{len(names)} targets"
    return ", ".join(parts) + (f", on {where}" if where else "")
