"""CMake's language: a file's commands, and the words that their arguments expand to."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

UNKNOWN = "\0"
"""Stands in a value for a part that only running CMake would tell."""
BLOCKS = frozenset({"if", "foreach", "while", "function", "macro"})
"""The commands that open a block, which `endif` and the like close."""

_TOKEN = re.compile(
    r"""\#\[(?P<fence>=*)\[.*?\](?P=fence)\] | \#[^\n]*
    | \[(?P<level>=*)\[\n?(?P<bracket>.*?)\](?P=level)\]
    | "(?P<quoted>(?:\\.|[^"\\])*)"
    | (?P<plain>[()] | (?:\\.|[^\s()\#"\\]) (?:\\.|[^\s()\#"\\]|"[^"\n]*")*)""",
    re.VERBOSE | re.DOTALL,
)
_PIECE = re.compile(r"\\.|\$(?:ENV|CACHE)?\{|[^\\$}]+|.", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": "", ";": r"\;"}


@dataclass(frozen=True)
class Argument:
    text: str
    kind: str
    """One of bracket, quoted and plain."""

    def words(self, value_of: Callable[[str], str]) -> list[str]:
        """Expand the argument. `value_of` is asked for `NAME` or `ENV{NAME}`."""
        if self.kind == "bracket":
            return [self.text]
        text = _expanded(self.text, value_of)
        return [text] if self.kind == "quoted" else items(text)


@dataclass(frozen=True)
class Command:
    name: str
    """In lower case."""
    arguments: tuple[Argument, ...]


def commands(text: str) -> Iterator[Command]:
    """Yield the commands of a text with LF line ends. CMake itself reports what is malformed."""
    name, depth, arguments = "", 0, list[Argument]()
    for token in _TOKEN.finditer(text):
        if (kind := token.lastgroup) not in {"bracket", "quoted", "plain"}:
            continue
        word = token[kind]
        step = {"(": 1, ")": -1}.get(word, 0) if kind == "plain" else 0
        if depth == 1 and step < 0:
            yield Command(name, tuple(arguments))
        elif depth:
            arguments.append(Argument(word, kind))
        elif not step:
            name, arguments = word.lower(), []
        depth = max(depth + step, 0)


def items(text: str) -> list[str]:
    """Return the items of a list that are not empty."""
    return [item for item in re.split(r"(?<!\\);", text) if item]


def string_assignment(words: Sequence[str]) -> dict[str, str]:
    """Return what string() gives to a variable, where its words alone decide that."""
    match words:
        case ["TOLOWER", text, name]:
            return {name: text.lower()}
        case ["TOUPPER", text, name]:
            return {name: text.upper()}
        case ["STRIP", text, name]:
            return {name: text.strip()}
        case ["REPLACE", old, new, name, *texts]:
            return {name: "".join(texts).replace(old, new)}
        case ["CONCAT", name, *texts]:
            return {name: "".join(texts)}
        case ["JOIN", glue, name, *texts]:
            return {name: glue.join(texts)}
    return {}


def _expanded(text: str, value_of: Callable[[str], str]) -> str:
    opened = [""]  # The text so far, and then each reference that is not closed yet.
    for piece in _PIECE.findall(text):
        if piece in {"${", "$ENV{", "$CACHE{"}:
            opened.append(piece)
        elif piece == "}" and opened[1:]:
            kind, _, name = opened.pop().partition("{")
            opened[-1] += value_of(f"ENV{{{name}}}" if kind == "$ENV" else name)
        elif piece.startswith("\\"):
            opened[-1] += _ESCAPES.get(piece[1:], piece[1:])
        else:
            opened[-1] += piece
    return "".join(opened)
