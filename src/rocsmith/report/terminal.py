"""Printing in a terminal. Text from subjects and users is never read as markup."""

import os
import re
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from rocsmith.errors import RocsmithError
from rocsmith.report.wrapping import Item, Table, laid_out

_STYLES = {
    **dict.fromkeys(("pass", "ok"), "green"),
    **dict.fromkeys(("fail", "error"), "bold red"),
    **dict.fromkeys(("limit", "not-run", "warning", "absent"), "yellow"),
}
_CONTROL = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")
_PIPE_WIDTH = 200
"""The width of a table in a pipe. Prose is not wrapped there, so that it can be searched."""


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def width_of(screen: Console) -> int | None:
    """Return $COLUMNS, or else the terminal's width. A pipe has none."""
    asked = os.environ.get("COLUMNS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return (screen.width or None) if screen.is_terminal else None


def escaped(text: str) -> str:
    """Spell out control characters, so that a name cannot send codes to the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def prose(text: str) -> Text:
    return Text(escaped(text))


def whole(text: str) -> Text:
    """Return a path or a command, which is never wrapped, so that it can be copied."""
    return Text(escaped(text), no_wrap=True)


def styled(word: str) -> Text:
    return Text(escaped(word), _STYLES.get(word, ""))


def tabulated(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    def cell(value: object) -> Text:
        return whole(str(value)) if isinstance(value, os.PathLike) else styled(str(value))

    return Table(headers, [list(map(cell, row)) for row in rows])


def show(items: Iterable[Item], screen: Console | None = None) -> None:
    screen = screen or console()
    width, lines = width_of(screen), []
    for item in items:
        lines += laid_out(
            [item], width or (_PIPE_WIDTH if isinstance(item, Table) else sys.maxsize)
        )
    if lines:
        screen.print(Text("\n").join(lines), soft_wrap=True)


def line(text: str | Text = "") -> None:
    show([prose(text) if isinstance(text, str) else text])


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    show([tabulated(headers, rows)])


def error(failure: RocsmithError) -> None:
    fix = [prose(failure.fix)] if failure.fix else []
    show([Text(escaped(failure.message), "red"), *fix], console(stderr=True))
