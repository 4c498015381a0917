"""SPDX expressions, and Debian's machine-readable copyright files."""

import logging
from collections.abc import Iterable, Iterator
from typing import cast

from debian import copyright as dep5
from license_expression import AND, OR, ExpressionError, Licensing

# Many real files bend the format. With no handler, Python would print each complaint.
logging.getLogger(dep5.__name__).addHandler(logging.NullHandler())


def joined_licence(expressions: Iterable[str]) -> str:
    """Join SPDX expressions with AND, keeping each term once."""
    return " AND ".join(sorted({term for expression in expressions for term in _terms(expression)}))


def _terms(expression: str) -> Iterator[str]:
    try:
        waiting = [Licensing().parse(expression, simple=True)]
    except (ExpressionError, IndexError):  # A recipe's "license" may be any text.
        yield expression
        return
    while waiting:
        if isinstance(term := waiting.pop(), AND):
            waiting += term.args
        else:
            yield f"({term})" if isinstance(term, OR) else str(term)


def main_licence(copyright_file: str) -> str:
    """Return the licence of "Files: *", or nothing if the file is not machine-readable."""
    try:
        parsed = dep5.Copyright(copyright_file.splitlines(keepends=True), strict=False)
        found = (
            paragraph.license
            for paragraph in parsed.all_files_paragraphs()
            if "*" in paragraph.files
        )
        return next((cast("dep5.License", licence).synopsis for licence in found if licence), "")
    except (dep5.Error, ValueError):
        return ""
