"""Evaluating the conditions of CMake's if()."""

import re
from collections.abc import Callable, Sequence

from rocsmith.formats.cmake import UNKNOWN

_FALSE = re.compile(r"|0|off|no|false|n|ignore|(.*-)?notfound", re.IGNORECASE)
_TRUE = re.compile(r"on|yes|true|y|[1-9]\d*", re.IGNORECASE)


def is_on(value: str) -> bool | None:
    return None if UNKNOWN in value else not _FALSE.fullmatch(value)


def holds(words: Sequence[str], test: Callable[[Sequence[str]], bool | None]) -> bool | None:
    """Evaluate a condition, or return None if it cannot be told. `test` does so for its parts."""
    answers = {True: "ON", False: "OFF", None: UNKNOWN}
    if ")" in words and "(" in words[: (end := words.index(")"))]:
        start = max(index for index in range(end) if words[index] == "(")
        inner = answers[holds(words[start + 1 : end], test)]
        return holds([*words[:start], inner, *words[end + 1 :]], test)
    # AND and OR have the same precedence, and are taken from the left.
    if joints := [index for index, word in enumerate(words) if word in {"AND", "OR"}]:
        sides = {holds(words[: joints[-1]], test), holds(words[joints[-1] + 1 :], test)}
        deciding = words[joints[-1]] == "OR"
        if deciding in sides:
            return deciding
        return None if None in sides else not deciding
    if words and words[0] == "NOT":
        inverse = holds(words[1:], test)
        return None if inverse is None else not inverse
    if len(words) == 1 and (_TRUE.fullmatch(words[0]) or _FALSE.fullmatch(words[0])):
        return is_on(words[0])
    return test(words)
