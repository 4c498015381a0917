"""Which packages of the base a tree needs, worked out from its binaries."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from debian.debian_support import Version

from rocsmith.errors import BuildError
from rocsmith.formats import elf
from rocsmith.formats.tree import Tree, is_regular, walk


def outside_needs(tree: Path, beside: Sequence[Path]) -> dict[str, dict[str, str]]:
    """The libraries that a tree needs and that neither it nor the trees beside it have.

    Each soname maps its symbol versions, and "" for the library itself, to a file that needs it.
    """
    vendored = {path.name for top in (tree, *beside) for path in walk(top)}
    needs: dict[str, dict[str, str]] = {}
    for path in walk(tree):
        if is_regular(path) and elf.is_host_binary(path):
            for soname, versions in elf.dynamic(path).needed.items():
                for version in () if soname in vendored else ("", *sorted(versions)):
                    needs.setdefault(soname, {}).setdefault(version, path.name)
    return needs


def debian_depends(needs: dict[str, dict[str, str]], base: Tree) -> list[str]:
    """Depends for some needs, from the symbols files of the base's packages."""
    known = {(soname, version): (name, least) for soname, version, name, least in _symbols(base)}
    versions: dict[str, Version] = {}
    for soname, wanted in needs.items():
        for version, file in wanted.items():
            if (soname, version) not in known:
                raise BuildError(
                    f"{file} needs {f'{version} of ' if version else ''}{soname}, "
                    "which neither the stack nor its base root has.",
                    fix="Ship that library from a recipe, or take the file from an older suite.",
                )
            name, least = known[soname, version]
            versions[name] = max(versions.get(name, Version("0")), Version(least))
    return [name if v == "0" else f"{name} (>= {v})" for name, v in sorted(versions.items())]


def _symbols(base: Tree) -> Iterator[tuple[str, str, str, str]]:
    """soname, symbol version, package, and the first version of the package that has it."""
    for path in base.glob("/var/lib/dpkg/info/*.symbols"):
        soname = package = ""
        for line in base.host(path).read_text().splitlines():
            words = line.split()
            if line[:1].isalnum():
                soname, package = words[:2]
                yield soname, "", package, "0"
            elif line.startswith(" "):
                symbol, _, version = words[0].partition("@")
                if symbol == version:
                    yield soname, version, package, words[1]
