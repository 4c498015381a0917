"""The builds of `plan` and `build` in a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith.report import screen, terminal
from rocsmith.report.screen.detail import Detail, among, counted
from rocsmith.report.wrapping import Item
from rocsmith.subjects.scope import some


@dataclass(frozen=True)
class Row:
    recipe: str
    target: str | None
    status: str
    remarks: Sequence[str | Path]
    """Its reasons, or its folder."""


def show(rows: Sequence[Row], remark_header: str, *, verbose: bool) -> None:
    """Print the fullest table that fits on a screen, and last the counts."""
    statuses = Counter(row.status for row in rows)
    counts = ", ".join(f"{count} {status}" for status, count in statuses.items())
    summary = f"{counted(len(rows), 'build')}: {counts or 'nothing to do'}."
    for number, table in enumerate(_tables(rows, remark_header)):
        items = [table, terminal.prose(f"{summary} --verbose has the rest." if number else summary)]
        if verbose or screen.height(items) <= screen.LINES:
            break
    terminal.show(items)


def _joined(remarks: Sequence[str | Path]) -> str | Path:
    return remarks[0] if len(remarks) == 1 else "; ".join(map(str, remarks))


def _tables(rows: Sequence[Row], remark_header: str) -> Iterator[Item]:
    """Yield ever shorter tables: a row for each build, for each recipe, and for each status."""
    headers = ("Recipe", "Target", "Status", remark_header)
    yield terminal.tabulated(
        headers, ((row.recipe, row.target or "", row.status, _joined(row.remarks)) for row in rows)
    )
    every = list(dict.fromkeys(row.target for row in rows if row.target))
    alike: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        alike.setdefault((row.recipe, row.status), []).append(row)
    joined = []
    for (recipe, status), group in alike.items():
        where = among((row.target for row in group if row.target), every, Detail.SHORT)
        reasons = dict.fromkeys(why for row in group for why in row.remarks if isinstance(why, str))
        joined.append((recipe, where, status, some(reasons, 1)))
    if any(cells[-1] for cells in joined):
        yield terminal.tabulated(headers, joined)
    yield terminal.tabulated(headers[:-1], (cells[:-1] for cells in joined))
    recipes: dict[str, list[str]] = {}
    for recipe, status in alike:
        recipes.setdefault(status, []).append(recipe)
    yield terminal.tabulated(
        ("Status", "Recipes"), ((status, " ".join(names)) for status, names in recipes.items())
    )
