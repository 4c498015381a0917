"""Reading the commands of a CMake file, and nesting those of blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r"""\#\[(?P<level>=*)\[.*?\](?P=level)\] | \#[^\n]*
      | \[(?P<depth>=*)\[\n?(?P<bracket>.*?)\](?P=depth)\]
      | "(?P<quoted>(?:\\.|[^"\\])*)"
      | (?P<parenthesis>[()])
      | (?P<plain>(?:\\.|[^\s()\#"\\])(?:\\.|"[^"\n]*"|[^\s()\#"\\])*)""",
    re.VERBOSE | re.DOTALL,
)
_BLOCKS = frozenset({"if", "foreach", "while", "function", "macro"})


@dataclass(frozen=True)
class Argument:
    text: str
    kind: str
    """One of bracket, quoted and plain."""


@dataclass(frozen=True)
class Command:
    name: str
    arguments: tuple[Argument, ...]
    bodies: list[list["Command"]] = field(default_factory=list)
    """The commands of a block. An `if` has a body for each branch, and always one for `else`."""


def parse(text: str) -> list[Command]:
    """Return a file's commands. CMake itself reports what is malformed."""
    top = Command("", (), [[]])
    opened, has_else = [top], [False]
    for command in _commands(text.replace("\r\n", "\n")):
        block = opened[-1]
        if block is not top and command.name == f"end{block.name}":
            if not has_else.pop() and block.name == "if":
                block.bodies.append([])
            opened.pop()
        elif command.name in {"elseif", "else"} and block.name == "if":
            block.bodies.append([])
            has_else[-1] = command.name == "else"
        else:
            block.bodies[-1].append(command)
            if command.name in _BLOCKS:
                command.bodies.append([])
                opened.append(command)
                has_else.append(False)
    return top.bodies[0]


def _commands(text: str) -> Iterator[Command]:
    name, depth, arguments = "", 0, list[Argument]()
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup
        if kind == "parenthesis":
            depth = max(depth + (1 if token[0] == "(" else -1), 0)
            if not depth:
                yield Command(name, tuple(arguments))
                name, arguments = "", []
        elif kind in {"bracket", "quoted", "plain"}:
            if depth:
                arguments.append(Argument(token[kind], kind))
            else:
                name = token[kind].lower()
