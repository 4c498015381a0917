"""CMake's language: its commands, and its conditions."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

UNKNOWN = "\0"
"""Stands in a value for a part that only running CMake would tell."""

_TOKEN = re.compile(
    r"""\#\[(?P<fence>=*)\[.*?\](?P=fence)\] | \#[^\n]*
    | \[(?P<level>=*)\[\n?(?P<bracket>.*?)\](?P=level)\]
    | "(?P<quoted>(?:\\.|[^"\\])*)"
    | (?P<plain>[()] | (?:\\.|[^\s()\#"\\]) (?:\\.|[^\s()\#"\\]|"[^"\n]*")*)""",
    re.VERBOSE | re.DOTALL,
)
_REFERENCE = re.compile(r"\$(ENV|CACHE)?\{([^${}]*)\}")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": "", "$": "\1"}
_FALSE = re.compile(r"|0|off|no|false|n|ignore|(.*-)?notfound", re.IGNORECASE)
_TRUE = re.compile(r"on|yes|true|y|[1-9]\d*", re.IGNORECASE)


@dataclass(frozen=True)
class Command:
    name: str
    """In lower case."""
    arguments: tuple[tuple[str, str], ...]
    """(kind, text) pairs. The kind is "bracket", "quoted" or "plain"."""

    def expanded(self, variables: Mapping[str, str]) -> list[str]:
        words: list[str] = []
        for kind, text in self.arguments:
            value = text if kind == "bracket" else _expanded(text, variables)
            words += filter(None, value.split(";")) if kind == "plain" else [value]
        return words


def commands(text: str) -> Iterator[Command]:
    name, depth, arguments = "", 0, list[tuple[str, str]]()
    for token in _TOKEN.finditer(text):
        if (kind := token.lastgroup) not in {"bracket", "quoted", "plain"}:
            continue
        word = token[kind]
        step = {"(": 1, ")": -1}.get(word, 0) if kind == "plain" else 0
        if depth == 1 and step < 0:
            yield Command(name, tuple(arguments))
        elif depth:
            arguments.append((kind, word))
        elif not step:
            name, arguments = word.lower(), []
        depth = max(depth + step, 0)


def _expanded(text: str, variables: Mapping[str, str]) -> str:
    def value(reference: re.Match[str]) -> str:
        found = UNKNOWN if reference[1] == "ENV" else variables.get(reference[2], UNKNOWN)
        return found.replace("$", "\1")

    text = re.sub(r"(?s)\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)
    while _REFERENCE.search(text):
        text = _REFERENCE.sub(value, text)
    return text.replace("\1", "$")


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
