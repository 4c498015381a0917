"""The system libraries that a package needs, as its binaries name them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from rocsmith.errors import BuildError
from rocsmith.findings import Finding, finding
from rocsmith.formats import elf
from rocsmith.formats.tree import below, walk
from rocsmith.packaging.bundle import Bundle, is_binary
from rocsmith.spec.fields import LIBRARIES


@dataclass(frozen=True)
class Need:
    """A library, or one symbol version of it, that a binary needs."""

    soname: str
    version: str
    """Empty for the library itself."""
    binary: str
    """The name of the first file that needs it."""


class UnresolvedError(BuildError):
    """Some libraries or symbol versions are neither in the stack nor in its base root."""

    def __init__(self, missing: Sequence[Need]) -> None:
        super().__init__(
            "\n".join(map(_unresolved, missing)),
            fix='Ship each library from a recipe, or add its package to the root "base". For a '
            'version of glibc, declare the repair "lower_glibc", or build against an older suite.',
        )
        self.missing = tuple(missing)

    def __reduce__(self) -> tuple[type[Self], tuple[Sequence[Need]]]:
        """Let the error travel from a Dask worker."""
        return type(self), (self.missing,)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(
            replace(finding("library-unresolved", _unresolved(need)), fix=self.fix)
            for need in self.missing
        )


def _unresolved(need: Need) -> str:
    what = f"{need.version} of {need.soname}" if need.version else need.soname
    return f"{need.binary} needs {what}, which neither the stack nor its base root has."


@dataclass(frozen=True)
class Linkage:
    """The libraries that the binaries of a tree link."""

    binaries: Sequence[Path]
    """Those that link a library of the system."""
    system: Sequence[Need]
    vendored: frozenset[str]
    """The sonames that the tree itself has, or one that it is installed with."""

    @classmethod
    def of(cls, bundle: Bundle) -> Self:
        return cls.read(bundle.tree, beside=[other.tree for other in bundle.required])

    @classmethod
    def read(cls, tree: Path, *, beside: Sequence[Path]) -> Self:
        shipped = {path.rpartition("/")[2] for top in (tree, *beside) for path in below(top)}
        binaries, vendored = [], set()
        system: dict[tuple[str, str], Need] = {}
        for path in filter(is_binary, walk(tree)):
            needed = elf.dynamic(path).needed
            vendored |= needed.keys() & shipped
            if outside := needed.keys() - shipped:
                binaries.append(path)
            for soname in outside:
                for version in ("", *needed[soname]):
                    system.setdefault((soname, version), Need(soname, version, path.name))
        return cls(binaries, [system[key] for key in sorted(system)], frozenset(vendored))


def exported_sonames(bundle: Bundle) -> list[str]:
    """Return the sonames that a package offers to others: those in the system's library folder."""
    if not bundle.exports_libraries:
        return []
    libraries = filter(is_binary, sorted((bundle.tree / "usr" / LIBRARIES).glob("*.so*")))
    return [soname for library in libraries if (soname := elf.dynamic(library).soname)]
