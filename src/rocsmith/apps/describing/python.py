"""Describing a Python project, with the CMake or Meson project that its back end builds."""

import configparser
import re
import sys
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rocsmith.apps.describing import cmake, meson, setup_script
from rocsmith.apps.describing.conventions import CONVENTIONS, is_named_like
from rocsmith.apps.describing.description import Description, Guess, Use
from rocsmith.apps.describing.files import text_of
from rocsmith.errors import UsageError

_PYPROJECT = "pyproject.toml"
_VERSION_TOOLS = ("setuptools.dynamic", "hatch", "pdm", "scikit-build.metadata")
_ASSIGNED_VERSION = r"""(?i)^(?:__version__|VERSION)(?: ?: ?str)? *= *['"]v?(?P<value>.+?)['"]"""
_FOR_OTHER_MACHINES = re.compile(
    r"""(platform|system|name|machine)\s*==\s*["'](win|darwin|nt|arm|aarch)"""
    r"""|(platform|system)\s*!=\s*["']linux|python_version\s*(<=?|==)\s*["'](2|3\.(\d|1[012]))\b"""
    r"""|python_version\s*<\s*["']3\.13""",
    re.IGNORECASE,
)


def describe(top: Path) -> Description | None:
    """Return None if the folder has no Python project. Its files may only configure tools."""
    pyproject, script = _pyproject(top), text_of(top, "setup.py") or ""
    setup = _setup_cfg(top) | {
        key: value for key, value in setup_script.setup_arguments(script).items() if value
    }
    is_packaged = pyproject.keys() & {"project", "build-system"} or _at(pyproject, "tool.poetry")
    has_native = (top / cmake.FILE).is_file() or (top / meson.FILE).is_file()
    # With no back end, [project] only lists what a C++ project's scripts need.
    is_built = "build-system" in pyproject and _at(pyproject, "tool.uv.package") is not False
    is_named = "project" in pyproject or "name" in setup or _at(pyproject, "tool.poetry")
    is_meson = _at(pyproject, "build-system.build-backend") == "mesonpy"
    if has_native and not (script or is_meson or (is_built and is_named)):
        return None
    if not (is_packaged or "setup(" in script or "name" in setup):
        return None
    legacy = "setup.py" if script else "setup.cfg"
    found = Description("python", _PYPROJECT if is_packaged else legacy)
    for table in ("project", "tool.poetry"):
        _offer_metadata(found, top, _table(pyproject, table), _PYPROJECT)
    _offer_metadata(found, top, setup, legacy)
    _offer_dynamic_version(found, top, pyproject, setup)
    found.uses += _requirements(top, pyproject, setup, script)
    _add_native(found, top, pyproject, script)
    is_dynamic = not (_at(pyproject, "project.version") or setup.get("version"))
    tools = CONVENTIONS["version_variables"]
    variables = {tools[use.name] for use in found.uses if use.name in tools and is_dynamic}
    found.version_variables = tuple(sorted(variables))
    if not variables:
        _offer_module_version(found, top)
    return found


def _pyproject(top: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text_of(top, _PYPROJECT) or "")
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{top / _PYPROJECT} is not TOML: {error}.") from None


def _setup_cfg(top: Path) -> dict[str, Any]:
    """Return setup.cfg as the arguments of setup()."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text_of(top, "setup.cfg") or "", "setup.cfg")
    except configparser.Error as error:
        raise UsageError(f"Cannot read {top / 'setup.cfg'}: {error}") from None
    sections = {name: dict(section) for name, section in parser.items()}
    values = sections.get("metadata", {}) | sections.get("options", {})
    arguments: dict[str, Any] = {key.replace("-", "_"): value for key, value in values.items()}
    return arguments | {"extras_require": sections.get("options.extras_require", {})}


def _at(data: object, path: str) -> Any:
    for key in path.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _table(data: object, path: str) -> dict[str, Any]:
    return found if isinstance(found := _at(data, path), dict) else {}


def _texts(value: object) -> list[str]:
    items = value.splitlines() if isinstance(value, str) else value
    listed = items if isinstance(items, list | dict) else ()
    return [item.strip() for item in listed if isinstance(item, str) and item.strip()]


def _offer_metadata(found: Description, top: Path, table: Mapping[str, Any], file: str) -> None:
    for key in ("name", "version", "license"):
        found.offer(key, table.get(key), file)
    found.offer("summary", table.get("description"), file)
    found.offer("license", _at(table, "license.text"), file)
    for name in _texts(_at(table, "license.file")):
        found.offer("license", text_of(top, name), name)
    licences = [text for text in _texts(table.get("classifiers")) if text.startswith("License ::")]
    if len(licences) == 1:
        found.offer("license", licences[0].rpartition("::")[2], f"the classifiers in {file}")
    links = {key.lower(): link for key, link in {**table, **_table(table, "urls")}.items()}
    for key in ("homepage", "url", "repository", "source"):
        found.offer("homepage", links.get(key), file)
    for role in ("maintainer", "author"):
        people = listed if isinstance(listed := table.get(f"{role}s"), list) else []
        for person in (*people, {"name": table.get(role), "email": table.get(f"{role}_email")}):
            if isinstance(person, dict) and person.get("name") and person.get("email"):
                found.offer("maintainer", f"{person['name']} <{person['email']}>", file)
            found.offer("maintainer", person, file)


def _offer_dynamic_version(
    found: Description, top: Path, pyproject: Mapping[str, Any], setup: Mapping[str, Any]
) -> None:
    kind, _, place = str(setup.get("version")).partition(":")
    providers = [
        {kind: place.strip()},
        *(_table(pyproject, f"tool.{tool}.version") for tool in _VERSION_TOOLS),
    ]
    for provider in providers:
        for dotted in _texts(provider.get("attr")):
            module, _, variable = dotted.rpartition(".")
            _offer_variable(found, top, module.replace(".", "/"), variable)
        for name in (
            name for key in ("file", "path", "input") for name in _texts(provider.get(key))
        ):
            text = text_of(top, name) or ""
            found.offer("version", text, name)
            found.offer("version", _matched_version(provider, text), name)


def _matched_version(provider: Mapping[str, Any], text: str) -> str | None:
    pattern = provider.get("regex") or provider.get("pattern") or _ASSIGNED_VERSION
    with suppress(re.error, LookupError, TypeError):
        if match := re.search(pattern, text, re.MULTILINE):
            groups = match.groupdict("")
            result = provider.get("result") or ("{value}" if "value" in groups else "{version}")
            version = re.sub(r"\{(\w+)\}", lambda key: groups[key[1]], result)
            return re.sub(provider.get("remove", ""), "", version)
    return None


def _offer_variable(found: Description, top: Path, module: str, variable: str) -> None:
    endings = (".py", "/__init__.py", "/_version.py", "/version.py", "/__about__.py")
    for name in (f"{folder}{module}{end}" for folder in ("", "src/", "python/") for end in endings):
        value = setup_script.constants(text_of(top, name) or "").get(variable)
        found.offer(
            "version", ".".join(map(str, value)) if isinstance(value, list) else value, name
        )


def _offer_module_version(found: Description, top: Path) -> None:
    for name in [guess.value for guess in found.candidates if guess.key == "name"][:1]:
        _offer_variable(found, top, re.sub(r"\W+", "_", name).lower(), "__version__")


def _requirements(
    top: Path, pyproject: Mapping[str, Any], setup: Mapping[str, Any], script: str
) -> Iterator[Use]:
    for_running = [
        *_texts(_at(pyproject, "project.dependencies")),
        *_texts(_at(pyproject, "tool.poetry.dependencies")),
        *_texts(setup.get("install_requires")),
    ]
    files = _texts(_at(pyproject, "tool.setuptools.dynamic.dependencies.file"))
    if not for_running and "requirements.txt" in script:
        files.append("requirements.txt")
    for_running += (line for name in files for line in _texts(text_of(top, name)))
    for_building = _texts(_at(pyproject, "build-system.requires"))
    for_building += _texts(setup.get("setup_requires")) + _texts(setup.get("tests_require"))
    if "setuptools_scm" in str(_at(pyproject, "tool.scikit-build.metadata")):
        for_building.append("setuptools-scm")
    extras = _table(setup, "extras_require") | _table(pyproject, "project.optional-dependencies")
    extras |= _table(pyproject, "dependency-groups")
    groups = _table(pyproject, "tool.poetry.group")
    extras |= {name: _at(group, "dependencies") for name, group in groups.items()}
    perhaps = [name for name in setup_script.imports(script) if name not in sys.stdlib_module_names]
    for name, listed in extras.items():
        if is_named_like("test_extra", name):
            for_building += _texts(listed)
        elif is_named_like("development_extra", name):
            perhaps += _used_by_tests(top, _texts(listed))
    for name in ("requirements-test.txt", "test-requirements.txt", "tests/requirements.txt"):
        for_building += _texts(text_of(top, name))
    yield from _named(for_running)
    yield from (replace(use, at_run_time=False) for use in _named(for_building))
    yield from (replace(use, at_run_time=False, is_required=False) for use in _named(perhaps))


def _used_by_tests(top: Path, requirements: list[str]) -> list[str]:
    """Keep pytest's plugins and what a test imports, and so drop the linters."""
    texts = (text_of(top, path) or "" for path in top.glob("test*/**/*.py"))
    imported = {name.lower() for text in texts for name in setup_script.imports(text)}
    names = (use.name for use in _named(requirements))
    return [name for name in names if name.startswith("pytest") or name in imported]


def _named(requirements: list[str]) -> Iterator[Use]:
    for requirement in requirements:
        name = re.match(r"[A-Za-z0-9][\w.-]*(?![\w.+:-])", requirement)
        if name and not _FOR_OTHER_MACHINES.search(requirement):
            yield Use(re.sub(r"[-_.]+", "-", name[0]).lower(), "python")


def _add_native(found: Description, top: Path, pyproject: Mapping[str, Any], script: str) -> None:
    backend = str(_at(pyproject, "build-system.build-backend"))
    is_scikit = backend.startswith("scikit_build_core")
    if backend == "mesonpy":
        native = meson.describe(top, with_tests=False)
        # A config setting has one value, and Meson would not split a list at semicolons.
        usable = [option for option in native.options if "{" not in option.value][:1]
        for option in native.options:
            if option in usable:
                setting = f"-D{option.key}={option.value}"
                found.options.append(Guess("setup-args", setting, option.reason))
            else:
                found.notes.append(f'Meson\'s option "{option.key}" keeps its default.')
        found.environment += native.environment
    elif is_scikit or re.search(r"(?i)cmake|skbuild", backend + script):
        folder = "".join(_texts(_at(pyproject, "tool.scikit-build.cmake.source-dir")))
        inner = (top / folder).resolve()
        native = cmake.describe(inner if inner.is_relative_to(top) else top, with_tests=False)
        given = _table(pyproject, "tool.scikit-build.cmake.define")
        options = [
            option
            for option in native.options
            if option.value == "{targets}" or not (option.key in given or option.value == "{gfx}")
        ]
        if native.per_target:
            found.notes.append(f"{cmake.FILE} takes one target, so --gfx may be ignored.")
        if is_scikit:
            found.options += (replace(o, key=f"cmake.define.{o.key}") for o in options)
        elif options:
            arguments = " ".join(f"-D{option.key}={option.value}" for option in options)
            found.environment.append(Guess("CMAKE_ARGS", arguments, options[0].reason))
    else:
        return
    found.candidates += native.candidates
    found.uses += native.uses
    found.compiles_with_hipcc = native.compiles_with_hipcc
