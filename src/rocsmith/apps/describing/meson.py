"""Describing a Meson project."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith.apps.describing.conventions import is_named_like
from rocsmith.apps.describing.description import Description, Guess, Use
from rocsmith.apps.describing.files import text_of

FILE = "meson.build"
_TOKEN = re.compile(r"#[^\n]*|'''.*?'''|'(?:\\.|[^'\\\n])*'|\w+|\S", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t"}
_DEPTHS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


@dataclass(frozen=True)
class _Call:
    name: str
    arguments: Mapping[int | str, Sequence[str]]
    """The tokens of each argument, by its position or keyword."""
    folder: Path
    is_conditional: bool

    def strings(self, key: int | str) -> list[str]:
        tokens = self.arguments.get(key, ())
        return [_unquoted(token) for token in tokens if token.startswith("'")]

    def text(self, key: int | str) -> str:
        """Return an argument that is one string or word, or else nothing."""
        tokens = self.arguments.get(key, ())
        return (self.strings(key) or tokens)[0] if len(tokens) == 1 else ""

    @property
    def positional(self) -> list[str]:
        return [
            text for key in self.arguments if isinstance(key, int) for text in self.strings(key)
        ]


def describe(top: Path, *, with_tests: bool = True) -> Description:
    found, calls = Description("meson", FILE), list(_walk(top, Path(), set()))
    project = next((call for call in calls if call.name == "project"), None)
    found.declares_project = project is not None
    if project:
        _offer_values(found, top, project)
    programs = [name for call in calls if call.name == "find_program" for name in call.positional]
    has_rules = any(call.name in {"custom_target", "generator"} for call in calls)
    named = [*programs, *(name for call in calls for name in call.strings("command"))]
    declared = text_of(top, "meson.options") or text_of(top, "meson_options.txt") or ""
    options = [call for call in _calls(declared, Path()) if call.name == "option"]
    named += (call.text("value") for call in options)
    if not (has_rules and any(re.search(r"hipcc|clang\+\+", name) for name in named)):
        found.compiles_with_hipcc = True
        found.environment.append(Guess("CXX", "hipcc", "the project has no rule that runs hipcc"))
    for option in options:
        _choose(found, option, project.text(0) if project else "", with_tests=with_tests)
    found.uses += _uses(top, calls)
    if project and "fortran" in project.positional[1:]:
        found.uses.append(Use("fortran"))
    return found


def _unquoted(token: str) -> str:
    if token.startswith("'''"):
        return token[3:-3]
    return re.sub(r"\\([\\'nt])", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _calls(text: str, folder: Path) -> Iterator[_Call]:
    tokens = [token for token in _TOKEN.findall(text) if not token.startswith("#")]
    conditions = 0
    for index, token in enumerate(tokens):
        conditions += {"if": 1, "endif": -1}.get(token, 0)
        if token.isidentifier() and tokens[index + 1 : index + 2] == ["("]:
            yield _Call(token, _arguments(tokens, index + 2), folder, conditions > 0)


def _arguments(tokens: Sequence[str], start: int) -> dict[int | str, Sequence[str]]:
    arguments: dict[int | str, Sequence[str]] = {}
    depth = 0
    for index in range(start, len(tokens)):
        depth += _DEPTHS.get(tokens[index], 0)
        if depth < 0 or (depth == 0 and tokens[index] == ","):
            argument, start = tokens[start:index], index + 1
            if len(argument) > 1 and argument[1] == ":":
                arguments[argument[0]] = argument[2:]
            else:
                arguments[len(arguments)] = argument
        if depth < 0:
            break
    return arguments


def _walk(top: Path, folder: Path, seen: set[Path]) -> Iterator[_Call]:
    seen.add((top / folder).resolve())
    for call in _calls(text_of(top, folder / FILE) or "", folder):
        yield call
        if call.name == "subdir" and (top / folder / call.text(0)).resolve() not in seen:
            yield from _walk(top, folder / call.text(0), seen)


def _offer_values(found: Description, top: Path, project: _Call) -> None:
    origin = f"project() in {FILE}"
    found.offer("name", project.text(0), origin)
    found.offer("version", project.text("version"), origin)
    # It is files('VERSION'), or a command that reads such a file.
    for name in project.strings("version"):
        found.offer("version", text_of(top, name), name)
    found.offer("license", " AND ".join(project.strings("license")), origin)
    for call in _calls(text_of(top, FILE) or "", Path()):
        if call.name == "generate":
            for key, keyword in (("summary", "description"), ("homepage", "url")):
                found.offer(key, "".join(call.strings(keyword)[:1]), f"pkgconfig in {FILE}")


def _choose(found: Description, option: _Call, project: str, *, with_tests: bool) -> None:
    name, kind, default = option.text(0), option.text("type"), option.strings("value")
    if not re.fullmatch(r"[A-Za-z_][\w-]*", name, re.ASCII):
        return
    on = {"boolean": "true", "feature": "enabled"}.get(kind)
    if on and option.text("value") not in {on, "" if kind == "boolean" else on}:
        if with_tests and is_named_like("tests", name, project):
            found.options.append(Guess(name, on, "it turns the project's tests on"))
        elif is_named_like("hip", name, project):
            found.options.append(Guess(name, on, "it turns HIP on"))
    elif kind == "combo" and is_named_like("backend", name, project):
        choices = (choice for choice in option.strings("choices") if is_named_like("hip", choice))
        found.options += [Guess(name, choice, "it chooses HIP") for choice in choices][:1]
    elif not on and (is_named_like("targets", name) or re.match(r"gfx\d", "".join(default))):
        if kind == "combo":
            found.per_target = True
            found.options.append(Guess(name, "{gfx}", "the project takes one target at a time"))
        else:
            found.options.append(Guess(name, "{targets}", "it lists the targets"))


def _uses(top: Path, calls: Sequence[_Call]) -> Iterator[Use]:
    bundled = {path.name.removesuffix(".wrap").lower() for path in top.glob("subprojects/*")}
    for call in calls:
        names = ["python3"] if call.name == "find_installation" else call.positional
        is_sought = call.name in {"dependency", "find_library", "find_program", "find_installation"}
        if not (is_sought and names) or {names[0].lower(), *call.strings("fallback")} & bundled:
            continue
        if call.name == "find_program" and (top / call.folder / names[0]).is_file():
            continue
        yield Use(
            names[0],
            "program" if call.name == "find_program" else "library",
            tuple(call.strings("modules")),
            is_required=not call.is_conditional
            and ("required" not in call.arguments or call.text("required") == "true"),
            at_run_time=not any(is_named_like("test_folder", part) for part in call.folder.parts),
        )
