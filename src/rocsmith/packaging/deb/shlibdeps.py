"""The Depends of a .deb on the system's libraries, from the locked dpkg-shlibdeps.

The tool runs in a root of its own, but must answer for the stack's base root, which may be of
another suite. So the base's libraries are shown to it as packages that are being built: a folder
debian/PACKAGE for each, with the library and the package's symbols and shlibs files.

A vendor's package may have neither file. Depends then names it, from its locked version on.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from debian.deb822 import Deb822
from debian.debian_support import Version
from debian.substvars import Substvars

from rocsmith.engine.cache import ResultCache
from rocsmith.formats import elf
from rocsmith.formats.tree import Tree, make_folders
from rocsmith.packaging.bundle import Bundle, is_binary
from rocsmith.packaging.depends import Linkage, Need, UnresolvedError
from rocsmith.packaging.packer import write_files
from rocsmith.subjects.installed import BaseRoot, base_tree
from rocsmith.subjects.loader import Loaded, Loader
from rocsmith.subjects.sandboxes import Sandboxes

TOOLS = "shlibdeps"
"""The root of the toolbox that has dpkg-shlibdeps."""
_INFO = "/var/lib/dpkg/info"
_KINDS = ("symbols", "shlibs")
_VENDORED = "rocsmith-vendored"
"""A made-up package for the libraries that the release ships itself. It is kept out of Depends."""
_CONTROL = "Source: any\n\nPackage: any\nArchitecture: amd64\n"
# Without these, dpkg would ask a compiler for the architecture.
_ARCHITECTURE = {"DEB_BUILD_ARCH": "amd64", "DEB_HOST_ARCH": "amd64"}


@dataclass(frozen=True)
class _SystemLibrary:
    package: str
    """As dpkg names its files in _INFO, such as libc6:amd64."""
    path: str


def system_depends(
    cache: ResultCache, sandboxes: Sandboxes, base: BaseRoot, bundle: Bundle
) -> list[str]:
    """Return the packages of `base` that a bundle's binaries need, with their least versions.

    Raises UnresolvedError if `base` lacks a library or a symbol version.
    """
    folder = cache.result(
        "texts",
        _write_substvars,
        cache=cache,
        sandboxes=sandboxes.using(TOOLS),
        base=base_tree(cache, sandboxes, base).top,
        tree=bundle.tree,
        beside=[other.tree for other in bundle.required],
    )
    depends = Substvars.load_from_path(folder / "substvars").get("shlibs:Depends")
    return [
        *(depends.split(", ") if depends else ()),
        *(folder / "others").read_text().splitlines(),
    ]


def _write_substvars(
    folder: Path,
    cache: ResultCache,
    sandboxes: Sandboxes,
    base: Path,
    tree: Path,
    beside: Sequence[Path],
) -> None:
    (folder / "substvars").touch()
    (folder / "others").touch()
    linkage = Linkage.read(tree, beside=beside)
    if not linkage.system:
        return
    libraries = _find(Tree(base), {need.soname for need in linkage.system})
    others = _undescribed(Tree(base), linkage, described=libraries)
    paths = others | {soname: library.path for soname, library in libraries.items()}
    _require(Tree(base), paths, linkage.system)
    (folder / "others").write_text("\n".join(_owners(Tree(base), others.values())))
    binaries = [f"/tree/{path.relative_to(tree)}" for path in linkage.binaries]
    with cache.scratch() as job:
        write_files(job, {"debian/control": _CONTROL})
        _show_system_libraries(job / "debian", Tree(base), libraries)
        _show_vendored_libraries(job / "debian", {*linkage.vendored, *others}, stand_in=binaries[0])
        sandbox = sandboxes.tool(TOOLS).setting(_ARCHITECTURE).bind(job, "/job")
        sandbox = sandbox.bind(base, "/base").bind(tree, "/tree")
        sandbox = sandbox.bind(folder, "/out", writable=True)
        command = ["dpkg-shlibdeps", "--warnings=0", f"-x{_VENDORED}", "-T/out/substvars"]
        sandbox.run([*command, *binaries], cwd="/job").check("dpkg-shlibdeps")


def _find(base: Tree, sonames: Collection[str]) -> dict[str, _SystemLibrary]:
    """Look for libraries in the packages that have a symbols or a shlibs file."""
    described = base.files(_INFO, *(f".{kind}" for kind in _KINDS))
    found: dict[str, _SystemLibrary] = {}
    for package in sorted({name.rpartition(".")[0] for name in described}):
        for path in base.text(f"{_INFO}/{package}.list").splitlines():
            name = path.rpartition("/")[2]
            if name in sonames and is_binary(base.host(path)):
                found.setdefault(name, _SystemLibrary(package, base.resolve(path)))
    return found


def _undescribed(base: Tree, linkage: Linkage, described: Collection[str]) -> dict[str, str]:
    """Return the paths of the other libraries, if each binary that needs one would find it."""
    wanted = {need.soname for need in linkage.system} - set(described)
    loader, found, lost = Loader(base), {}, set()
    for binary in linkage.binaries if wanted else ():
        loaded = Loaded(f"/tree/{binary.name}", elf.dynamic(binary))
        for soname in wanted & loaded.dynamic.needed.keys():
            if library := loader.find(soname, loaded):
                found[soname] = base.resolve(library.path)
            else:
                lost.add(soname)
    return {soname: path for soname, path in found.items() if soname not in lost}


def _owners(base: Tree, paths: Collection[str]) -> list[str]:
    """Return a relation for each package that has one of some files. An archive's file has none."""
    names, relations = {path.rpartition("/")[2] for path in paths}, set()
    status = base.text("/var/lib/dpkg/status") if paths else ""
    for package in Deb822.iter_paragraphs(status.splitlines(), use_apt_pkg=False):
        name, version = package["Package"], Version(package["Version"])
        lists = (f"{_INFO}/{name}.list", f"{_INFO}/{name}:{package['Architecture']}.list")
        files = (file for listed in lists for file in base.text(listed).splitlines())
        if any(file.rpartition("/")[2] in names and base.resolve(file) in paths for file in files):
            version.debian_revision = None
            relations.add(f"{name} (>= {version})")
    return sorted(relations)


def _require(base: Tree, libraries: Mapping[str, str], needs: Sequence[Need]) -> None:
    """Refuse what the loader would. dpkg-shlibdeps only warns of a missing symbol version."""
    offered = {
        soname: {"", *elf.dynamic(base.host(path)).versions} for soname, path in libraries.items()
    }
    # A library that is missing is named once, and not again for each of its versions.
    missing = [
        need
        for need in needs
        if need.version not in offered.get(need.soname, ())
        and (need.soname in offered or not need.version)
    ]
    if missing:
        raise UnresolvedError(missing)


def _show_system_libraries(
    debian: Path, base: Tree, libraries: Mapping[str, _SystemLibrary]
) -> None:
    for soname, library in libraries.items():
        _link(debian / library.package / "usr/lib" / soname, f"/base{library.path}")
    for package in {library.package for library in libraries.values()}:
        for kind in _KINDS:
            if base.exists(info := f"{_INFO}/{package}.{kind}"):
                _link(debian / package / "DEBIAN" / kind, f"/base{info}")


def _show_vendored_libraries(debian: Path, sonames: Collection[str], *, stand_in: str) -> None:
    """Declare libraries that add no dependency.

    Of a library that has a symbols file, dpkg-shlibdeps reads only the ELF header. So any binary
    can stand in for it, and the large ones are not parsed once more.
    """
    symbols = "".join(f"{soname} {_VENDORED}\n" for soname in sorted(sonames))
    write_files(debian / _VENDORED, {"DEBIAN/symbols": symbols})
    for soname in sonames:
        _link(debian / _VENDORED / "usr/lib" / soname, stand_in)


def _link(link: Path, target: str) -> None:
    make_folders(link.parent)
    link.symlink_to(target)
