"""Prose and tables at a given width. A line ends only between words, however long a word is."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text

_WORD = re.compile(
    r"""
    (?: `[^`\n]{1,72}`                                 # A command to copy.
      | (?<![\w/]) /\S+ (?:(?:\ [^\s/]+){1,2} /\S*)+   # A path with spaces in its folders.
      | \S
    )+
    """,
    re.VERBOSE,
)
_GAP = "  "
_INDENT = "  "
_NARROWEST_PROSE = 16
"""A table's column is not wrapped to less than this."""


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[Text]]


Item = Text | Table
"""A Text is wrapped unless it has `no_wrap`."""


def laid_out(items: Iterable[Item], width: int) -> list[Text]:
    lines: list[Text] = []
    for item in items:
        lines += _table(item, width) if isinstance(item, Table) else wrapped(item, width)
    return lines


def wrapped(text: Text, width: int) -> list[Text]:
    """Return the lines of a text. The parts of a long line keep its indent."""
    if text.no_wrap or (text.plain.isprintable() and text.cell_len <= width):
        return [text]
    lines = text.split(allow_blank=True)
    return [part for line in lines for part in _parts(line, width)]


def _parts(line: Text, width: int) -> Iterator[Text]:
    line.expand_tabs()
    plain = line.plain
    indent = " " * min(len(plain) - len(plain.lstrip(" ")), width // 2)
    prefix, start, end = "", 0, 0
    for word in _WORD.finditer(plain):
        if end and cell_len(prefix + plain[start : word.end()]) > width:
            yield Text(prefix) + line[start:end]
            prefix, start = indent, word.start()
        end = word.end()
    yield Text(prefix) + line[start:end]


def _table(table: Table, width: int) -> Iterator[Text]:
    """Lay out columns. If they cannot fit, the last goes below its row, or else all do."""
    headers = [Text(header, "bold") for header in table.headers]
    if widths := _widths([headers, *table.rows], width):
        for row in (headers, *table.rows):
            yield from _row(row, widths)
    elif widths := _widths([row[:-1] for row in (headers, *table.rows)], width):
        yield from _row(headers[:-1], widths)
        for row in table.rows:
            yield from _row(row[:-1], widths)
            yield from _labelled(table.headers[-1:], row[-1:], width)
    else:
        for row in table.rows:
            yield from wrapped(row[0], width)
            yield from _labelled(table.headers[1:], row[1:], width)


def _labelled(headers: Sequence[str], cells: Sequence[Text], width: int) -> Iterator[Text]:
    for header, cell in zip(headers, cells, strict=True):
        if cell:
            for line in wrapped(Text(f"{header}: ") + cell, width - len(_INDENT)):
                yield Text(_INDENT) + line


def _widths(rows: Sequence[Sequence[Text]], width: int) -> list[int]:
    """Return the widths of the columns, or nothing if they cannot fit."""
    columns = list(zip(*rows, strict=True))
    widths = [_widest(column, 1 << 30) for column in columns]
    least = [
        max(_widest(column[:1], 1), _widest(column[1:], _NARROWEST_PROSE)) for column in columns
    ]
    room = width - len(_GAP) * (len(columns) - 1)
    if sum(least) > room:
        return []
    widths = [min(wanted, room) for wanted in widths]
    while sum(widths) > room:
        widths[max(range(len(widths)), key=lambda at: widths[at] - least[at])] -= 1
    return widths


def _widest(cells: Iterable[Text], width: int) -> int:
    return max((line.cell_len for cell in cells for line in wrapped(cell, width)), default=0)


def _row(cells: Sequence[Text], widths: Sequence[int]) -> Iterator[Text]:
    columns = map(wrapped, cells, widths)
    for parts in zip_longest(*columns, fillvalue=Text()):
        line = Text()
        for part, width in zip(parts, widths, strict=True):
            line += part + " " * (width - part.cell_len) + _GAP
        line.rstrip()
        yield line
