"""Following a CMake project through its files, as far as that takes no compiler."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rocsmith.apps.describing.cmake_conditions import holds, is_on
from rocsmith.apps.describing.conventions import CONVENTIONS
from rocsmith.apps.describing.files import text_of
from rocsmith.formats.cmake import BLOCKS, UNKNOWN, Command, commands, string_assignment

_PROJECT_KEYS = ("VERSION", "DESCRIPTION", "HOMEPAGE_URL", "SPDX_LICENSE")


@dataclass(frozen=True)
class Call:
    """A command that runs, or may run, with its variables replaced."""

    name: str
    words: Sequence[str]
    text: str
    """The arguments as they are written."""
    file: Path
    is_certain: bool
    is_top: bool
    """Whether it is in the scope of the top folder."""

    def after(self, keyword: str) -> str | None:
        return self.words[self.words.index(keyword) + 1] if keyword in self.words[:-1] else None


@dataclass
class _Block:
    runs: bool | None
    has_run: bool | None = False
    """Whether an earlier branch of the same `if` was taken."""


class Walk:
    """The calls of a project, and the variables of its top folder at the end."""

    def __init__(self, top: Path, definitions: Mapping[str, str]) -> None:
        self._top, self._given, self._seen = top, definitions, set[Path]()
        self.calls: list[Call] = []
        self.variables: dict[str, str] = {**CONVENTIONS["cmake"]["variables"], **definitions}
        self.variables |= dict.fromkeys(("CMAKE_SOURCE_DIR", "CMAKE_CURRENT_SOURCE_DIR"), str(top))
        self._read(top / "CMakeLists.txt", is_certain=True)

    @property
    def _folder(self) -> Path:
        return Path(self.variables["CMAKE_CURRENT_SOURCE_DIR"])

    def _read(self, file: Path, *, is_certain: bool) -> None:
        if UNKNOWN in str(file) or (file := Path(os.path.realpath(file))) in self._seen:
            return
        self._seen.add(file)
        blocks: list[_Block] = []
        for command in commands(text_of(self._top, file) or ""):
            self.variables["CMAKE_CURRENT_LIST_DIR"] = str(file.parent)
            name, words = command.name, self._words(command)
            if name.startswith("end") and name.removeprefix("end") in BLOCKS:
                del blocks[-1:]
            elif name in {"elseif", "else"} and blocks:
                blocks[-1] = _next_branch(blocks[-1], name == "else" or holds(words, self._test))
            elif all(block.runs is not False for block in blocks):
                call = Call(
                    name,
                    words,
                    text=" ".join(argument.text for argument in command.arguments),
                    file=file.relative_to(self._top),
                    is_certain=is_certain and all(block.runs for block in blocks),
                    is_top=self._folder == self._top,
                )
                self.calls.append(call)
                if name == "return" and all(block.runs for block in blocks):
                    return
                with suppress(re.error, IndexError, ValueError):
                    self._run(call)
            if name in BLOCKS:
                blocks.append(_Block(holds(words, self._test) if name == "if" else None))

    def _words(self, command: Command) -> list[str]:
        return [
            word.replace(r"\;", ";")
            for argument in command.arguments
            for word in argument.words(lambda name: self.variables.get(name, UNKNOWN))
        ]

    def _test(self, words: Sequence[str]) -> bool | None:
        variables = self.variables
        match words:
            case [name]:
                return is_on(variables.get(name, UNKNOWN))
            case ["DEFINED", name]:
                return UNKNOWN not in variables.get(name, UNKNOWN) or None
            case [left, "STREQUAL", right] if left in variables:
                left, right = variables[left], variables.get(right, right)
                return None if UNKNOWN in left + right else left == right
            case [left, "MATCHES", pattern] if UNKNOWN not in variables.get(left, UNKNOWN):
                with suppress(re.error):
                    return bool(self._match(pattern, variables[left]))
        return None

    def _match(self, pattern: str, text: str) -> str:
        found = re.search(pattern, text, re.DOTALL)
        groups = (found[0], *found.groups("")) if found else ()
        self.variables |= {f"CMAKE_MATCH_{index}": group for index, group in enumerate(groups)}
        return found[0] if found else ""

    def _run(self, call: Call) -> None:
        variables = self.variables
        match call.name, *call.words:
            case "project", name, *_:
                self._start_project(name, call)
            case "add_subdirectory", folder, *_:
                self.variables = variables | {
                    "CMAKE_CURRENT_SOURCE_DIR": str(self._folder / folder)
                }
                self._read(self._folder / "CMakeLists.txt", is_certain=call.is_certain)
                self.variables = variables
            case "include", "CTest":
                variables.setdefault("BUILD_TESTING", "ON")
            case "include", name, *_:
                modules = variables.get("CMAKE_MODULE_PATH", "").split(";")
                for file in (name, *(f"{folder}/{name}.cmake" for folder in modules)):
                    self._read(self._folder / file, is_certain=call.is_certain)
            case _:
                self._assign(call)

    def _assign(self, call: Call) -> None:
        variables = self.variables
        match call.name, *call.words:
            case "option", name, *rest:
                variables.setdefault(name, rest[1] if rest[1:] else "OFF")
            case "cmake_dependent_option", name, _, default, *_:
                variables.setdefault(name, UNKNOWN if is_on(default) else "OFF")
            case "set", name, *values if "CACHE" in values:
                variables.setdefault(name, ";".join(values[: values.index("CACHE")]))
            case "set", name, *values if "PARENT_SCOPE" not in values:
                self._set(name, ";".join(values), call)
            case "list", "APPEND" | "PREPEND" | "INSERT", name, *values:
                variables[name] = ";".join(filter(None, (variables.get(name), *values)))
            case "execute_process", *_:
                variables[call.after("OUTPUT_VARIABLE") or ""] = UNKNOWN
            case _:
                self._compute(call)

    def _set(self, name: str, value: str, call: Call) -> None:
        """A branch that may not run leaves a variable unknown, if it has another value."""
        if call.is_certain or self.variables.get(name, value) == value:
            self.variables[name] = value
        elif name not in self._given:
            self.variables[name] = value if name == "CMAKE_MODULE_PATH" else UNKNOWN

    def _start_project(self, name: str, call: Call) -> None:
        self.variables["PROJECT_NAME"] = name
        self.variables.setdefault("CMAKE_PROJECT_NAME", name)
        for prefix in ("PROJECT", name):
            self.variables[f"{prefix}_SOURCE_DIR"] = str(self._folder)
            for key in _PROJECT_KEYS:
                if (value := call.after(key)) is not None:
                    self.variables[f"{prefix}_{key}"] = value

    def _compute(self, call: Call) -> None:
        """Run the commands by which projects take their version out of a file."""
        match call.name, *call.words:
            case "file", "READ" | "STRINGS" as how, path, name, *_:
                text = None if UNKNOWN in path else text_of(self._top, self._folder / path)
                value = UNKNOWN if text is None else text
                if text and how == "STRINGS":
                    pattern, limit = call.after("REGEX") or ".", call.after("LIMIT_COUNT")
                    lines = [line for line in text.splitlines() if re.search(pattern, line)]
                    value = ";".join(lines[: int(limit or len(lines))])
            case "string", "REGEX", "MATCH", pattern, name, *texts:
                value = self._match(pattern, "".join(texts)) or UNKNOWN
            case "string", "REGEX", "REPLACE", pattern, new, name, *texts:
                value = re.sub(pattern, new, "".join(texts), flags=re.DOTALL)
            case "string", *words:
                self.variables |= string_assignment(words)
                return
            case "list", "GET", source, index, name:
                value = self.variables.get(source, UNKNOWN).split(";")[int(index)]
            case "get_filename_component", name, path, "NAME":
                value = Path(path).name
            case _:
                return
        self.variables[name] = value


def _next_branch(block: _Block, condition: bool | None) -> _Block:
    earlier = {block.runs, block.has_run}
    if True in earlier:
        return _Block(runs=False, has_run=True)
    if None in earlier:
        return _Block(runs=False if condition is False else None, has_run=None)
    return _Block(runs=condition)
