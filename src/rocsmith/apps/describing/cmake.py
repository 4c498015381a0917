"""Describing a CMake project."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rocsmith.apps.describing.cmake_conditions import is_on
from rocsmith.apps.describing.cmake_walk import Call, Walk
from rocsmith.apps.describing.conventions import CONVENTIONS, is_named_like
from rocsmith.apps.describing.dependencies import PROVIDERS
from rocsmith.apps.describing.description import Description, Guess, Use
from rocsmith.formats.cmake import UNKNOWN

FILE = "CMakeLists.txt"
_KNOWN = CONVENTIONS["cmake"]
_KEYWORD = re.compile(r"[A-Z_]{4,}|[\d.<]+")
_VARIABLE = re.compile(r"[A-Za-z_][\w.+-]*", re.ASCII)
_ONE_TARGET = re.compile(r"(?:offload-arch|amdgpu-target)=\$\{(\w+)\}")
_FETCHES = frozenset({"fetchcontent_declare", "cpmaddpackage"})


def describe(top: Path, *, with_tests: bool = True) -> Description:
    found = Description("cmake", FILE)
    # An option may be declared only once another is on.
    switches: dict[str, Guess] = {}
    while True:
        walk = Walk(top, {name: guess.value for name, guess in switches.items()})
        wanted = _switches(walk, with_tests=with_tests)
        if not (more := {guess.key: guess for guess in wanted if guess.key not in switches}):
            break
        switches |= more
    found.declares_project = "PROJECT_NAME" in walk.variables
    for key, value, origin in _values(walk):
        if UNKNOWN not in value:
            found.offer(key, value, f"{origin} in {FILE}")
    if reason := _why_hipcc(walk.calls):
        found.compiles_with_hipcc = True
        found.options.append(Guess("CMAKE_CXX_COMPILER", "hipcc", reason))
    found.options += switches.values()
    _choose_targets(found, walk.calls)
    found.uses += _uses(walk.calls)
    if not any("install" in call.name for call in walk.calls):
        found.notes.append(f"{FILE} has no install(), so its packages would be empty.")
    return found


def _values(walk: Walk) -> list[tuple[str, str, str]]:
    """Return (key, value, origin) for each place that may describe the project, the best first."""
    project = walk.variables.get("PROJECT_NAME", "")
    values = {name.upper(): value.strip() for name, value in walk.variables.items()}
    own = re.sub(r"\W", "_", project).upper()
    offers = [("name", project, "project()")]
    for call in (call for call in walk.calls if call.is_top):
        if call.name == "rocm_setup_version":
            offers.append(("version", call.after("VERSION") or "", "rocm_setup_version()"))
    for key, names in _KNOWN["values"].items():
        for name in (name.replace("*", own) for name in names):
            origin = "project()" if name.startswith("PROJECT_") else name
            offers.append((key, values.get(name, ""), origin))
    for prefix in (f"{own}_", "PROJECT_", "CPACK_PACKAGE_", ""):
        for name in (f"{prefix}VERSION_{{}}", f"{prefix}{{}}_VERSION"):
            parts = (values.get(name.format(part), "") for part in ("MAJOR", "MINOR", "PATCH"))
            version = ".".join(itertools.takewhile(bool, parts))
            offers.append(("version", version, name.format("*")))
    for call in walk.calls:
        if call.name == "rocm_create_package" and call.is_top:
            offers.append(("summary", call.after("DESCRIPTION") or "", "rocm_create_package()"))
            offers.append(("maintainer", call.after("MAINTAINER") or "", "rocm_create_package()"))
    return offers


def _settings(calls: Sequence[Call]) -> Iterator[tuple[Call, str, str]]:
    """Yield each variable that the project's user is meant to set, with its type and default."""
    asked = {word for call in calls if call.name == "if" for word in call.words}
    for call in calls:
        if not call.words or not _VARIABLE.fullmatch(call.words[0]):
            continue
        if call.name in {"option", "cmake_dependent_option"}:
            yield call, "BOOL", call.words[2] if call.words[2:] else "OFF"
        elif call.name == "set" and "FORCE" not in call.words and (kind := call.after("CACHE")):
            yield call, kind, ";".join(call.words[1 : call.words.index("CACHE")])
        elif call.name == "set" and not call.is_certain and call.words[0] in asked:
            yield call, "STRING", ";".join(call.words[1:])


def _switches(walk: Walk, *, with_tests: bool) -> Iterator[Guess]:
    """Yield the options that turn HIP and the tests on. Bundled projects keep their defaults."""
    project, calls = walk.variables.get("PROJECT_NAME", ""), _own(walk.calls)
    for call, kind, default in _settings(calls):
        name = call.words[0]
        if kind == "BOOL" and not is_on(default):
            if with_tests and is_named_like("tests", name, project):
                yield Guess(name, "ON", "it turns the project's tests on")
            elif is_named_like("hip", name, project):
                yield Guess(name, "ON", "it turns HIP on")
        elif kind == "BOOL" and is_named_like("cuda", name, project):
            yield Guess(name, "OFF", "the build has no CUDA")
        elif kind == "STRING" and is_named_like("backend", name, project):
            about = " ".join(other.text for other in calls if name in other.words[:2])
            if (choice := re.search(r"(?i)\b(hip|rocm)\b", about)) and choice[0] != default:
                yield Guess(name, choice[0], "it chooses HIP")
    asked = {word for call in calls if call.name == "if" for word in call.words}
    undeclared = asked - {word for call in walk.calls if call.name != "if" for word in call.words}
    for name in sorted(filter(_VARIABLE.fullmatch, undeclared - walk.variables.keys())):
        if with_tests and is_named_like("tests", name, project):
            yield Guess(name, "ON", "it turns the project's tests on")


def _own(calls: Sequence[Call]) -> list[Call]:
    bundled = {call.file.parent for call in calls if call.name == "project" and not call.is_top}
    return [call for call in calls if bundled.isdisjoint(call.file.parents)]


def _why_hipcc(calls: Sequence[Call]) -> str | None:
    if "HIP" not in _languages(calls):
        return "the project does not enable CMake's HIP language"
    if any(call.name == "target_link_libraries" and "hip::device" in call.words for call in calls):
        return "hip::device makes HIP of the project's C++"
    return None


def _languages(calls: Sequence[Call]) -> set[str]:
    enabling = (call for call in calls if call.name in {"project", "enable_language"})
    return {word for call in enabling for word in call.words[call.name == "project" :]}


def _choose_targets(found: Description, calls: Sequence[Call]) -> None:
    options = dict.fromkeys(
        call.words[0]
        for call, kind, default in _settings(calls)
        if kind == "STRING"
        and (is_named_like("targets", call.words[0]) or re.match(r"gfx\d", default))
        and not re.match(CONVENTIONS["qualifiers"], call.words[0].lower())
    )
    # CMake would split such a flag at a list's semicolons.
    in_flags = {name for call in calls for name in _ONE_TARGET.findall(call.text)}
    found.per_target = not in_flags.isdisjoint((*options, *_KNOWN["target_variables"]))
    for name in options:
        if found.per_target:
            found.options.append(Guess(name, "{gfx}", "the project takes one target at a time"))
        elif name not in _KNOWN["target_variables"]:
            found.options.append(Guess(name, "{targets}", "it lists the targets"))
    for call in calls:
        is_set = call.name == "set" and "CACHE" not in call.words and call.is_certain
        name, _, value = call.text.partition(" ")
        overrides = is_set and name in _KNOWN["target_variables"] and re.match(r"gfx\d", value)
        if overrides or re.search(r"offload-arch=gfx\d", call.text):
            found.notes.append(f"{call.file} names its targets itself, so --gfx may be ignored.")


def _uses(calls: Sequence[Call]) -> Iterator[Use]:
    provided = {
        call.words[0].lower()
        for call in calls
        if call.words and call.name in {"project", "add_library"} and "IMPORTED" not in call.words
    }
    fetched = {call.words[0].lower() for call in calls if call.words and call.name in _FETCHES}
    for call in calls:
        is_for_tests = any(is_named_like("test_folder", part) for part in call.file.parent.parts)
        is_required = "REQUIRED" in call.words
        for name, components in _sought(call).items():
            is_own = name.lower() in provided or (name.lower() in fetched and not is_required)
            if not (is_own or UNKNOWN in name):
                yield Use(
                    name,
                    "program" if call.name == "find_program" else "library",
                    components,
                    is_required=is_required,
                    at_run_time=not is_for_tests,
                )
    if "Fortran" in _languages(calls):
        yield Use("fortran")


def _sought(call: Call) -> Mapping[str, tuple[str, ...]]:
    """Return what a call looks for, each with its components."""
    match call.name, *call.words:
        case "find_package", name, *rest:
            return {name: tuple(word for word in rest if not _KEYWORD.fullmatch(word))}
        case "pkg_check_modules" | "pkg_search_module", _, *rest:
            modules = [re.split(r"[<>= ]", word)[0] for word in rest]
            modules = [name for name in modules if name and not _KEYWORD.fullmatch(name)]
            return dict.fromkeys(modules if call.name == "pkg_check_modules" else modules[:1], ())
        case "target_link_libraries", _, *linked:
            names = (word.removeprefix("-l") for word in linked)
            return {name: () for name in names if name.lower() in PROVIDERS["recipes"]}
        case "find_library" | "find_program", _, name, *_:
            return {call.after("NAMES") or name: ()}
    return {}
