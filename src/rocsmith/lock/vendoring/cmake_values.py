"""CMake's variables, and the commands that compute them from text."""

import itertools
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence

from rocsmith.formats.cmake import UNKNOWN, Argument, items, string_assignment
from rocsmith.lock.vendoring.declarations import Variables

MOST_VALUES = 8

_REFERENCE = re.compile(r"(?<!\\)\$(ENV|CACHE)?\{([^${}]*)\}")
_MOST_CHARACTERS = 10_000


def distinct(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(values))[:MOST_VALUES]


def merged(branches: Sequence[Variables]) -> dict[str, tuple[str, ...]]:
    """Return the variables after one of some branches has run."""
    found = dict(branches[0])
    for branch in branches[1:]:
        for name, values in branch.items() - found.items():
            found[name] = distinct((*found.get(name, ()), *values))
    return found


def expansions(arguments: Sequence[Argument], variables: Variables) -> list[list[str]]:
    """Return each list of words that a command's arguments may be."""
    names = {name for argument in arguments for _, name in _REFERENCE.findall(argument.text)}
    varying = sorted(name for name in names if len(variables.get(name, ())) > 1)
    choices = itertools.product(*(variables[name] for name in varying))
    found = []
    for choice in itertools.islice(choices, MOST_VALUES * 2):
        chosen = dict(zip(varying, choice, strict=True))
        found.append([word for given in arguments for word in _words(given, variables, chosen)])
    return found


def _words(argument: Argument, variables: Variables, chosen: Mapping[str, str]) -> list[str]:
    words = argument.words(lambda name: chosen.get(name, variables.get(name, (UNKNOWN,))[0]))
    return [UNKNOWN] if len(";".join(words)) > _MOST_CHARACTERS else words


def assignments(command: str, words: Sequence[str], variables: Variables) -> dict[str, str]:
    """Return what a command other than set() gives to variables, where text alone decides that."""

    def now(name: str) -> str:
        return variables.get(name, ("",))[0]

    match [command, *words]:
        case ["string", *_]:
            return _of_string(words, variables)
        case ["list", "APPEND", name, *added]:
            return {name: ";".join([*items(now(name)), *added])}
        case ["list", "PREPEND", name, *added] | ["list", "INSERT", name, "0", *added]:
            return {name: ";".join([*added, *items(now(name))])}
        case ["list", "GET", listed, index, name] if index.isdecimal():
            return {name: next(iter(items(now(listed))[int(index) :]), UNKNOWN)}
        case ["get_filename_component", name, path, "DIRECTORY" | "PATH"]:
            return {name: posixpath.dirname(path)}
        case ["project", name, *details]:
            return _of_project(name, details, variables)
        case ["cmake_parse_arguments", "PARSE_ARGV", start, prefix, flags, single, multiple]:
            given = items(now("ARGV"))[int(start) :] if start.isdecimal() else []
            return _parsed(prefix, items(f"{flags};{single};{multiple}"), given)
        case ["cmake_parse_arguments", prefix, flags, single, multiple, *given]:
            return _parsed(prefix, items(f"{flags};{single};{multiple}"), given)
    return {}


def _of_string(words: Sequence[str], variables: Variables) -> dict[str, str]:
    match words:
        case ["APPEND", name, *texts]:
            return {name: "".join([variables.get(name, ("",))[0], *texts])}
    return string_assignment(words)


def by_keyword(words: Iterable[str], keywords: re.Pattern[str]) -> dict[str, list[str]]:
    """Group words under the keyword before them. Those before the first are under ""."""
    groups: dict[str, list[str]] = {"": []}
    current = groups[""]
    for before, word in itertools.pairwise(["", *words]):
        if keywords.fullmatch(word) and before != "GIT_TAG":  # A tag may look like a keyword.
            current = groups.setdefault(word, [])
        else:
            current.append(word)
    return groups


def _parsed(prefix: str, keywords: Sequence[str], words: Sequence[str]) -> dict[str, str]:
    groups = by_keyword(words, re.compile("|".join(map(re.escape, keywords))))
    found = {f"{prefix}_{keyword}": ";".join(groups.get(keyword, ())) for keyword in keywords}
    return found | {f"{prefix}_UNPARSED_ARGUMENTS": ";".join(groups[""])}


def _of_project(name: str, details: Sequence[str], variables: Variables) -> dict[str, str]:
    found = {"SOURCE_DIR": variables["CMAKE_CURRENT_SOURCE_DIR"][0]}
    if "VERSION" in details[:-1]:
        found["VERSION"] = version = details[details.index("VERSION") + 1]
        parts = ("VERSION_MAJOR", "VERSION_MINOR", "VERSION_PATCH")
        found |= dict(zip(parts, version.split("."), strict=False))
    named = {f"{start}_{key}": text for start in ("PROJECT", name) for key, text in found.items()}
    return named | {"PROJECT_NAME": name}
