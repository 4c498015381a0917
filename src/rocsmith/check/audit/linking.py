"""Whether the binaries would load: their libraries, symbols, and the names that they open."""

import functools
import itertools
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from rocsmith.check.audit.plugins import Hosts, is_program
from rocsmith.check.audit.rules import RULES
from rocsmith.check.audit.selection import Closure, Examined, python_package
from rocsmith.findings import Finding, Severity, finding
from rocsmith.formats import elf
from rocsmith.formats.sections import ElfImage, mapping
from rocsmith.subjects.contents import is_rocm_library
from rocsmith.subjects.loader import Loaded
from rocsmith.subjects.scope import is_build_path, some, stem
from rocsmith.subjects.subject import Subject

_FROM_PYTHON = re.compile(r"_?Py")
_WHOLE_NAME = rb"\0(%b)(?=\0)"


def check(subject: Subject, found: Examined) -> Iterator[Finding]:
    linker = _Linker(subject)
    judged = {subject.tree.resolve(library.path) for library in found.libraries}
    for closure in found.closures:
        for library in filter(None, closure.values()):
            findings = list(linker.needs(library, closure))
            if library.dynamic.executable_stack and ".so" in posixpath.basename(library.path):
                findings.append(finding("executable-stack", f"The library is {library.name}."))
            if (real := subject.tree.resolve(library.path)) in judged:
                judged.remove(real)
                findings += [*linker.symbols(library, closure), *linker.opened(library, closure)]
                findings += (
                    finding("build-path-leak", f"{library.name} searches {folder} for libraries.")
                    for folder in library.dynamic.search_path
                    if is_build_path(subject, folder)
                )
            yield from (replace(f, in_base=not subject.is_own(library.path)) for f in findings)


class _Linker:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._defined = functools.cache(lambda path: self._image(path).defined())
        self._hosts = Hosts(subject, self._defined)

    def needs(self, library: Loaded, closure: Closure) -> Iterator[Finding]:
        for name, versions in library.dynamic.needed.items():
            if (found := closure[name] or self._preloaded(library, name)) is None:
                yield finding("library-unresolved", f"{library.name} needs {name}.")
            # The loader only warns about a library that has no versions at all.
            elif found.dynamic.versions and (missing := sorted(versions - found.dynamic.versions)):
                detail = f"{library.name} needs {', '.join(missing)}, which {found.path} lacks."
                yield finding("library-unresolved", detail)

    def symbols(self, library: Loaded, closure: Closure) -> Iterator[Finding]:
        """Report undefined symbols, unless a missing library explains them.

        A plugin may take some symbols from the program that opens it.
        """
        if None in closure.values():
            return
        wanted = {
            name for name in self._image(library.path).undefined() if not _FROM_PYTHON.match(name)
        }
        loaded = [binary.path for binary in closure.values() if binary]
        is_in_wheel = python_package(library.path) is not None
        preloaded = [binary.path for binary in self._in_wheels.values()] if is_in_wheel else []
        for path in (*loaded, *preloaded):
            if wanted:
                wanted -= self._defined(path)
        severity: Severity = "error"
        if wanted and not (is_in_wheel or is_rocm_library(library.path) or is_program(loaded[0])):
            wanted, severity = self._hosts.unresolved(library, wanted)
        if wanted:
            detail = (
                f"{library.name} uses {some(sorted(wanted))}, which none of its libraries defines."
            )
            if severity == "warning":
                detail += " It seems to be a plugin. To check it, add the program that opens it."
            yield finding("library-unresolved", detail, severity=severity)

    def opened(self, library: Loaded, closure: Closure) -> Iterator[Finding]:
        # dlopen also accepts the soname of a library that is loaded under another file name.
        loaded = {*(n for n in closure if closure[n]), *(e.name for e in closure.values() if e)}
        for names in self._opened_names(library):
            found = (
                self._subject.loader.find(n, library) or self._preloaded(library, n) for n in names
            )
            if not loaded.intersection(names) and not any(found):
                yield finding("dlopen-name-missing", f"{library.name} opens {' or '.join(names)}.")

    def _opened_names(self, library: Loaded) -> Iterator[list[str]]:
        """Yield lists of alternative names. The library must be able to open one of each list."""
        name = stem(library)
        constants = elf.mapped(self._subject.tree.host(library.path), ".rodata")

        def strings(pattern: str) -> list[str]:
            return sorted(
                {f[1].decode() for f in re.finditer(_WHOLE_NAME % pattern.encode(), constants)}
            )

        if pattern := RULES["opened_by_name"].get(name):
            yield from ([string] for string in strings(pattern))
        elif pattern := RULES["opened_by_stem"].get(name):
            yield from ([f"lib{string}.so"] for string in strings(pattern))
        elif not is_rocm_library(library.path) and not re.match(RULES["probes_only"], name):
            named = (
                string for string in strings(r"lib[\w-]+\.so[.\d]*") if is_rocm_library(string)
            )
            needed = (
                string for string in named if not re.match(RULES["optional_libraries"], string)
            )
            yield from (
                list(same) for _, same in itertools.groupby(needed, lambda n: n.split(".")[0])
            )

    def _image(self, path: str) -> ElfImage:
        return ElfImage(mapping(self._subject.tree.host(path)))

    @functools.cached_property
    def _in_wheels(self) -> dict[str, Loaded]:
        paths = filter(python_package, self._subject.contents.binaries)
        return {library.name: library for library in map(self._subject.loader.open, paths)}

    def _preloaded(self, library: Loaded, name: str) -> Loaded | None:
        """Find a library in the wheels, as a Python package often preloads its own by path."""
        return self._in_wheels.get(name) if python_package(library.path) else None
