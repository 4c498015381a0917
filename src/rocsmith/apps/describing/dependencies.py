"""Finding the recipes and Debian packages that provide what a project uses."""

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from debian.deb822 import Packages

from rocsmith.apps.describing.description import Description, Use
from rocsmith.apps.describing.files import text_of
from rocsmith.knowledge import known
from rocsmith.spec.working_tree import WorkingTree

PROVIDERS = known("apps/describing/dependencies.yaml")
_SOURCES = frozenset({".hip", ".cpp", ".cc", ".cxx", ".cu", ".c", ".h", ".hpp", ".cuh"})


class DebianIndex:
    """The packages of Debian 13. `read` returns its Packages file, and is called at first need."""

    def __init__(self, read: Callable[[], str]) -> None:
        self._read = read

    @functools.cached_property
    def _stanzas(self) -> dict[str, str]:
        stanzas = self._read().split("\n\n")
        return {stanza.partition("\n")[0].removeprefix("Package: "): stanza for stanza in stanzas}

    def __contains__(self, name: str) -> bool:
        return name in self._stanzas

    def shared_libraries(self, name: str, *, may_forward: bool = True) -> list[str]:
        """Return the packages with the libraries that a development package has the links to."""
        relations = Packages(self._stanzas[name]).relations["depends"] or []
        needed = {first["name"]: first["version"] for first, *_ in relations}
        needed = {other: version for other, version in needed.items() if other in self}
        exact = (other for other, version in needed.items() if version and version[0] == "=")
        found = [other for other in exact if "\nSection: libs\n" in self._stanzas[other]]
        if found or not may_forward:
            return found
        stem = name.removesuffix("-dev")
        versioned = (other for other in needed if other.startswith(stem) and other.endswith("-dev"))
        return [
            library
            for other in versioned
            for library in self.shared_libraries(other, may_forward=False)
        ]


@dataclass
class Needs:
    """Each mapping has the name that the project asked for as its values."""

    recipes: dict[str, str] = field(default_factory=dict)
    packages: dict[str, str] = field(default_factory=dict)
    depends: dict[str, str] = field(default_factory=dict)
    alone: dict[str, str] = field(default_factory=dict)
    """NAME/SUITE of packages for the stack's root, which is to lack their dependencies."""
    sources: dict[str, str] = field(default_factory=dict)
    """The source packages of those that are ROCm's."""
    notes: list[str] = field(default_factory=list)


def needs_of(top: Path, found: Description, name: str, debian: DebianIndex) -> Needs:
    needs = Needs()
    # CMake names what it links, and then only in the branches that are built.
    headers = PROVIDERS["headers"]["libraries"]
    included = (
        use for use in _included(top, name) if found.system != "cmake" or use.name in headers
    )
    for use in (*found.uses, *included):
        if use.name.lower() == name:
            continue
        if use.kind == "python":
            _add_python(needs, use, debian)
        elif not _add_rocm(needs, use):
            _add_native(needs, use, debian, "hipcc" if found.compiles_with_hipcc else "g++")
    return needs


def _included(top: Path, name: str) -> Iterator[Use]:
    """Yield ROCm's libraries whose headers the sources include, unless they have a copy."""
    sources = [Path(path) for path in WorkingTree.of(top, name, ["."]).files]
    own = {folder for path in sources for folder in path.parent.parts}
    for path in (path for path in sources if path.suffix in _SOURCES):
        for folder in re.findall(r'(?m)^[ \t]*#\s*include\s*[<"](\w+)/', text_of(top, path) or ""):
            if folder not in own and (library := PROVIDERS["includes"].get(folder)):
                yield Use(library)


def _add_rocm(needs: Needs, use: Use) -> bool:
    """Return whether it is one of ROCm's libraries."""
    name, headers = use.name.lower(), PROVIDERS["headers"]
    if name in PROVIDERS["recipes"]:
        needs.recipes[PROVIDERS["recipes"][name]] = use.name
    elif name in headers["libraries"]:
        for source, package in headers["libraries"][name].items():
            needs.sources[source] = needs.alone[f"{package}/{headers['suite']}"] = use.name
    elif name in PROVIDERS["without_recipe"]:
        needs.notes.append(f"It looks for {use.name}, which no stack has. Write a recipe for it.")
    else:
        return False
    return True


def _add_native(needs: Needs, use: Use, debian: DebianIndex, compiler: str) -> None:
    name = Path(use.name.lower()).name
    if special := PROVIDERS["by_compiler"].get(name, {}).get(compiler):
        needs.alone |= dict.fromkeys(special.get("alone", ()), use.name)
        needs.packages |= dict.fromkeys(special.get("packages", ()), use.name)
        needs.depends |= dict.fromkeys(special["depends"], use.name)
        return
    packages = list(PROVIDERS["libraries"].get(name, ()))
    if not packages and use.is_required and name not in PROVIDERS["present"]:
        stem = name.replace("_", "-")
        usual = [stem] if use.kind == "program" else [f"lib{stem}-dev", f"{stem}-dev"]
        if not (packages := [package for package in usual if package in debian][:1]):
            needs.notes.append(
                f"No package of Debian 13 is known for {use.name}. Add one to build.packages."
            )
    for component in map(str.lower, use.components):
        table = PROVIDERS["components"].get(name, {})
        package = table.get(component, table.get("*", "").replace("*", component.replace("_", "-")))
        if package and package in debian:
            packages.append(package)
    needs.packages |= dict.fromkeys(packages, use.name)
    if use.at_run_time and use.kind == "library" and name not in PROVIDERS["for_builds_only"]:
        for package in packages:
            if package.startswith(("lib", "zlib")) and package in debian:
                needs.depends |= dict.fromkeys(debian.shared_libraries(package), use.name)


def _add_python(needs: Needs, use: Use, debian: DebianIndex) -> None:
    if (packages := PROVIDERS["python"].get(use.name)) is None:
        stems = (use.name, use.name.removeprefix("python-"), use.name.replace("-", "."))
        packages = [name for stem in stems if (name := f"python3-{stem}") in debian][:1]
        if not packages and use.is_required:
            needs.notes.append(f"Debian 13 has no package of {use.name}, so it is left out.")
    if use.name in PROVIDERS["python_without_rocm"] and packages:
        needs.notes.append(f"Debian 13's {use.name} is built without ROCm.")
    needs.packages |= dict.fromkeys(packages, use.name)
    if use.at_run_time:
        needs.depends |= dict.fromkeys(packages, use.name)
