"""Symbols that a library leaves to the program that opens it."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from rocsmith.check.audit.rules import RULES
from rocsmith.check.audit.siblings import Place
from rocsmith.findings import Severity
from rocsmith.formats.sections import DamagedFileError, ElfImage, mapping
from rocsmith.formats.tree import is_regular
from rocsmith.subjects.loader import Loaded
from rocsmith.subjects.subject import Subject


def is_program(path: str) -> bool:
    return not re.search(r"\.so(\.|$)", posixpath.basename(path))


@dataclass(frozen=True)
class Hosts:
    """The programs that may open a subject's plugins."""

    subject: Subject
    defined: Callable[[str], set[str]]
    """Returns the symbols that the binary at a path exports."""

    def unresolved(self, library: Loaded, wanted: set[str]) -> tuple[set[str], Severity]:
        """Return the undefined symbols of a library that no host program defines, and a severity.

        It is only a warning for a plugin whose program is absent, as it may be in another package.
        """
        own = self.subject.contents.binaries
        hosts = [path for path in own if is_program(path) and wanted & self.defined(path)]
        missing = wanted.difference(*map(self._given_by, hosts))
        if not missing:
            return missing, "error"
        is_plugin = self._is_in_plugin_folder(library)
        if is_plugin and self.subject.layers:
            missing = missing.difference(*map(self.defined, own))
        if missing and any(missing <= self._given_by(path) for path in self._of_base(missing)):
            return set(), "error"
        has_host = any(map(is_program, own)) if self.subject.layers else bool(hosts)
        is_excused = is_plugin and not has_host and not any(map(_is_rocm_symbol, missing))
        return missing, "warning" if is_excused else "error"

    def _given_by(self, program: str) -> set[str]:
        loaded = filter(None, self.subject.loader.closure(program).values())
        return set[str]().union(*(self.defined(binary.path) for binary in loaded))

    def _of_base(self, wanted: set[str]) -> Iterator[str]:
        """Yield the base's programs that export any of some symbols."""
        tree, names = self.subject.tree, [name.encode() for name in wanted]
        for folder in RULES["program_folders"] if self.subject.layers else ():
            real = tree.resolve(folder)
            for path in (f"{real}/{name}" for name in tree.names(real)):
                file = tree.entry(path)
                with suppress(DamagedFileError, PermissionError):
                    strings = (
                        ElfImage(mapping(file)).content(".dynstr") if is_regular(file) else b""
                    )
                    if any(name in strings for name in names) and wanted & self.defined(path):
                        yield path

    def _is_in_plugin_folder(self, library: Loaded) -> bool:
        path = self.subject.tree.resolve(library.path)
        place = Place.of(path.removeprefix(self.subject.laid_prefix or ""))
        return re.search(RULES["plugin_folders"], posixpath.dirname(place.shared)) is not None


def _is_rocm_symbol(name: str) -> bool:
    return re.search(RULES["rocm_symbols"], name) is not None
