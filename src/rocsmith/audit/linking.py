"""Whether the libraries would load."""

import re
from collections.abc import Iterator, Mapping

from rocsmith.audit.rules import RULES
from rocsmith.findings import Finding, finding
from rocsmith.formats import elf
from rocsmith.roots.loader import Loaded
from rocsmith.roots.scope import Scope, is_build_path, stem
from rocsmith.roots.subject import Subject


def check(scope: Scope) -> Iterator[Finding]:
    subject = scope.subject
    for library in subject.libraries:
        # What MIOpen brings in is judged as MIOpen loads it, with its RPATH and its other needs.
        with_miopen = library in subject.miopen_closure.values()
        closure = subject.miopen_closure if with_miopen else subject.loader.closure(library.path)
        for each in filter(None, closure.values()):
            yield from _needs(each, closure)
            if each.dynamic.executable_stack:
                yield finding("executable-stack", f"The library is {each.name}.")
        yield from _opened(subject, library, closure)
        for folder in library.dynamic.search_path:
            if is_build_path(subject, folder):
                yield finding("build-path-leak", f"{library.name} searches {folder} for libraries.")


def _needs(library: Loaded, closure: Mapping[str, Loaded | None]) -> Iterator[Finding]:
    for name, versions in library.dynamic.needed.items():
        if (found := closure[name]) is None:
            yield finding("library-unresolved", f"{library.name} needs {name}.")
        # The loader only warns about a library that has no versions at all.
        elif found.dynamic.versions and (missing := sorted(versions - found.dynamic.versions)):
            detail = f"{library.name} needs {', '.join(missing)}, which {found.path} lacks."
            yield finding("library-unresolved", detail)


def _opened(
    subject: Subject, library: Loaded, closure: Mapping[str, Loaded | None]
) -> Iterator[Finding]:
    if not (pattern := RULES["opened_by_name"].get(stem(library))):
        return
    constants = elf.mapped(subject.tree.host(library.path), ".rodata")
    names = {
        found[1].decode() for found in re.finditer(rb"\0(%b)(?=\0)" % pattern.encode(), constants)
    }
    for name in sorted(names):
        if not closure.get(name) and not subject.loader.find(name, library):
            yield finding("dlopen-name-missing", f"{library.name} opens {name}.")
