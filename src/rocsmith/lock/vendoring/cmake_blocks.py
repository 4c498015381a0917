"""Nesting the commands of a CMake file in their blocks."""

from dataclasses import dataclass, field

from rocsmith.formats.cmake import BLOCKS, Command, commands


@dataclass(frozen=True)
class Statement(Command):
    bodies: list[list["Statement"]] = field(default_factory=list)
    """The commands of a block. An `if` has a body for each branch, and always one for `else`."""


def parse(text: str) -> list[Statement]:
    """Return a file's outermost commands, each with those of its block."""
    top = Statement("", (), [[]])
    opened, has_else = [top], [False]
    for command in commands(text):
        block = opened[-1]
        if block is not top and command.name == f"end{block.name}":
            if not has_else.pop() and block.name == "if":
                block.bodies.append([])
            opened.pop()
        elif command.name in {"elseif", "else"} and block.name == "if":
            block.bodies.append([])
            has_else[-1] = command.name == "else"
        else:
            statement = Statement(command.name, command.arguments)
            block.bodies[-1].append(statement)
            if command.name in BLOCKS:
                statement.bodies.append([])
                opened.append(statement)
                has_else.append(False)
    return top.bodies[0]
