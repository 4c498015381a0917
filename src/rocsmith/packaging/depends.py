"""What a bundle needs of the system, worked out from its binaries."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from debian.debian_support import Version

from rocsmith.errors import BuildError
from rocsmith.formats import elf
from rocsmith.formats.tree import Tree, below, is_regular, walk
from rocsmith.packaging.bundle import Bundle
from rocsmith.packaging.distributions import DISTRIBUTIONS
from rocsmith.spec.fields import LIBRARIES

_SHLIBS_LINE = re.compile(r"^([^\s:]+)[ \t]+(\S+)[ \t]+(.+)$", re.MULTILINE)
Needs = dict[str, dict[str, str]]
"""Each soname maps its symbol versions, and "" for the library itself, to a file that needs it."""


class UnresolvedError(BuildError):
    """Libraries or symbol versions that nothing provides. The message has a line for each."""


def needs_of(bundle: Bundle) -> Needs:
    return outside_needs(bundle.tree, [each.tree for each in bundle.required])


def sonames(bundle: Bundle) -> list[str]:
    """Return those of the libraries that the loader finds with no help."""
    files = filter(is_regular, sorted((bundle.tree / "usr" / LIBRARIES).glob("*.so*")))
    return [
        name for each in files if elf.is_host_binary(each) and (name := elf.dynamic(each).soname)
    ]


def outside_needs(tree: Path, beside: Sequence[Path]) -> Needs:
    """Return the libraries that a tree needs, and that neither it nor the trees beside it have."""
    vendored = {path.rpartition("/")[2] for top in (tree, *beside) for path in below(top)}
    needs: Needs = {}
    for path in walk(tree):
        if is_regular(path) and elf.is_host_binary(path):
            for soname, versions in elf.dynamic(path).needed.items():
                for version in () if soname in vendored else ("", *sorted(versions)):
                    needs.setdefault(soname, {}).setdefault(version, path.name)
    return needs


def rpm_requires(needs: Needs) -> list[str]:
    """Spell dependencies as rpm's generator does, so that any distribution provides them."""
    return sorted(f"{soname}({version})(64bit)" for soname in needs for version in needs[soname])


def arch_depends(needs: Needs) -> list[str]:
    found = set()
    for soname in needs:
        stem, _, major = soname.partition(".so")
        provided = f"{stem}.so={major.lstrip('.') or soname}-64"
        found.add(DISTRIBUTIONS["arch_packages"].get(stem, provided))
    texts = (
        re.fullmatch(r"GLIBC_([\d.]+)", version) for each in needs.values() for version in each
    )
    if glibc := [Version(text[1]) for text in texts if text]:
        found = found - {"glibc"} | {f"glibc>={max(glibc)}"}
    return sorted(found)


def debian_depends(needs: Needs, base: Tree) -> list[str]:
    """Work out Depends from the symbols and shlibs files of the base's packages."""
    known = {(soname, version): (name, least) for soname, version, name, least in _symbols(base)}
    plain = dict(_shlibs(base))
    versions: dict[str, Version] = {}
    others, missing = set(), dict[str, list[str]]()
    for soname, wanted in needs.items():
        for version, file in wanted.items():
            if (soname, version) in known:
                name, least = known[soname, version]
                versions[name] = max(versions.get(name, Version("0")), Version(least))
            elif soname in plain and (soname, "") not in known:
                others.add(plain[soname])
            elif not version or (soname, "") in known:
                missing.setdefault(soname, []).append(
                    f"{file} needs {f'{version} of ' if version else ''}{soname}, "
                    "which neither the stack nor its base root has."
                )
    if missing:
        raise UnresolvedError(
            "\n".join(line for _, lines in sorted(missing.items()) for line in lines),
            fix='Ship each library from a recipe, or add its package to the root "base". For a '
            'version of glibc, declare the repair "lower_glibc", or build against an older suite.',
        )
    listed = (name if v == "0" else f"{name} (>= {v})" for name, v in versions.items())
    return sorted({*listed, *others})


def _symbols(base: Tree) -> Iterator[tuple[str, str, str, str]]:
    """Yield each soname and symbol version, with the package and its first version that has it."""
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


def _shlibs(base: Tree) -> Iterator[tuple[str, str]]:
    for path in base.glob("/var/lib/dpkg/info/*.shlibs"):
        for name, major, depends in _SHLIBS_LINE.findall(base.text(path)):
            yield from ((f"{name}.so.{major}", depends), (f"{name}-{major}.so", depends))
