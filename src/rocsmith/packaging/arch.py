"""Arch's formats, made by the locked makepkg: the package, the PKGBUILD and pacman's repository."""

import posixpath
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from debian.debian_support import Version

from rocsmith import progress
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.archives import unpack_tar
from rocsmith.formats.tars import write_tar
from rocsmith.hashing import sha256
from rocsmith.knowledge import known
from rocsmith.packaging import packer, signing
from rocsmith.packaging.bundle import BinaryPackage, Bundle, PackageMetadata
from rocsmith.packaging.depends import Linkage, Need
from rocsmith.packaging.repositories import NAME, RepositoryKind, Signature
from rocsmith.packaging.source import SourcePackage
from rocsmith.subjects.installed import BaseRoot
from rocsmith.subjects.sandbox import Sandbox
from rocsmith.subjects.sandboxes import Sandboxes

_Fields = dict[str, str | Sequence[str]]

_PACKAGE_OF_LIBRARY: Mapping[str, str] = known("packaging/distributions.yaml")["arch_packages"]
# These keep makepkg from changing any file. Stripping would break the code objects.
_UNTOUCHED = ("!strip", "!debug", "!lto", "!purge", "!zipman", "docs", "libtool", "staticlibs")
_MAKEPKG_CONF = """\
CARCH=x86_64 CHOST=x86_64-pc-linux-gnu PKGDEST=/out PKGEXT=.pkg.tar.zst SRCEXT=.src.tar.gz
BUILDENV=() OPTIONS=() COMPRESSZST=(zstd -c -6 -T2 -)
"""
_PACMAN_CONF = "[options]\nArchitecture = x86_64\nDBPath = /job/db\nSigLevel = Never\n"
_INSTALL = ("pacman", "-Udd", "--noconfirm", "--config=pacman.conf", "--root=/job/installed")
_DATABASES = (f"{NAME}.db", f"{NAME}.files")


def arch_name(debian: str) -> str:
    return re.sub(r"-dbgsym$", "-debug", debian)


def arch_version(version: str) -> str:
    """Respell a Debian version so that pacman sorts it alike.

    pacman has no tilde. It sorts 7.2rc1 before 7.2, and 7.2.a after it.
    """
    later = re.sub(r"^([\d.]*\d)(?=[a-z])", r"\1.", version)
    return re.sub(r"~+(?=[a-z])", "", re.sub(r"~+(?![a-z~])", "~pre", later))


def _revision(revision: int | str) -> str:
    """Reduce a revision to what pacman accepts: a number, or two with a dot between them."""
    return ".".join(re.findall(r"\d+", str(revision))[:2])


def _full_version(debian: str) -> str:
    upstream, dash, revision = debian.partition("-")
    return arch_version(upstream) + dash + _revision(revision)


def write_arch(
    folder: Path, cache: ResultCache, sandboxes: Sandboxes, base: BaseRoot, bundle: Bundle
) -> None:
    package = arch_name(bundle.name)
    name = f"{package}-{_full_version(bundle.metadata.full_version)}-x86_64.pkg.tar.zst"
    fields: _Fields = {"pkgname": package} | _header(bundle, bundle.license)
    fields["depends"] = [*_depends(bundle), *_system_depends(Linkage.of(bundle).system)]
    fields["provides"] = bundle.provides
    pkgbuild = _pkgbuild(fields, {"package": ['cp -al /job/tree/. "$pkgdir"']})
    with (
        progress.step(f"Pack {name}"),
        packer.job(cache, sandboxes, epoch=base.epoch, out=folder) as job,
    ):
        notice = f"/usr/share/licenses/{package}/copyright"
        texts = {notice: bundle.notice, **bundle.texts.get("arch", {})}
        bundle.copy(job.folder / "tree", adding=texts, epoch=base.epoch, library_mode=0o755)
        _makepkg(job, bundle.metadata, pkgbuild, "--nodeps")
        job.check_install(name, [*_INSTALL, "--dbpath=/job/db", f"/out/{name}"])


def write_pkgbuild(job: packer.Packer, source: SourcePackage) -> None:
    """Write the archive that `makepkg --allsource` would, but with reproducible times."""
    files = [*source.tarball_names, *source.patches, *source.kit, "copyright"]
    fields: _Fields = {
        "pkgbase": source.name,
        "pkgname": [package.name for package in source.packages.values()],
        **_header(source.main, source.license),
        "makedepends": source.needs["arch"],
        "conflicts": source.conflicts,
        "source": files,
        "noextract": source.tarball_names,
        "sha256sums": [sha256(job.sources / name) for name in files],
    }
    pkgbuild = _pkgbuild(fields, _source_functions(source))
    srcinfo = _makepkg(job, source.metadata, pkgbuild, "--printsrcinfo")
    packer.write_files(job.sources, {"PKGBUILD": pkgbuild, ".SRCINFO": srcinfo})
    tar = f"{source.name}-{_full_version(source.metadata.full_version)}.src.tar"
    write_tar(job.sources, job.out / tar, job.epoch, under=source.name)
    job.run("Compressing the PKGBUILD's sources", "gzip", "-1n", f"/out/{tar}")


def _source_functions(source: SourcePackage) -> dict[str, list[str]]:
    functions = {
        "prepare": [
            "rm -rf tree",
            "mkdir tree",
            "cd tree",
            *source.unpack_commands([f"../{name}" for name in source.tarball_names]),
            *(f"patch -p1 -i ../{name}" for name in source.patches),
        ],
        "build": ["cd tree", 'LIBDIR=lib sh "$srcdir/build.sh" "$srcdir/staged"'],
    }
    for folder, package in source.packages.items():
        functions[f"package_{package.name}"] = [
            f"pkgdesc={shlex.quote(package.summary)}",
            f"depends=({shlex.join(_depends(package))})",
            f'cp -a {posixpath.join("staged", folder, ".")} "$pkgdir"',
            'install -Dm644 copyright "$pkgdir/usr/share/licenses/$pkgname/copyright"',
        ]
    return functions


def _header(package: BinaryPackage, licence: str) -> _Fields:
    return {
        "pkgver": arch_version(package.metadata.version),
        "pkgrel": _revision(package.metadata.revision),
        "pkgdesc": package.summary,
        "url": package.metadata.homepage or "",
        "arch": ["x86_64"],
        "license": [licence],
        "options": _UNTOUCHED,
    }


def _depends(package: BinaryPackage) -> list[str]:
    """Return the dependencies that do not come from the package's binaries."""
    related = (
        f"{arch_name(relation.name)}{relation.operator}{_full_version(relation.version)}"
        for relation in package.relations
    )
    return [*related, *package.depends.get("arch", ())]


def _system_depends(needs: Sequence[Need]) -> list[str]:
    found, glibc_versions = set(), []
    for need in needs:
        stem, _, major = need.soname.partition(".so")
        by_soname = f"{stem}.so={major.lstrip('.') or need.soname}-64"
        found.add(_PACKAGE_OF_LIBRARY.get(stem, by_soname))
        if match := re.fullmatch(r"GLIBC_([\d.]+)", need.version):
            glibc_versions.append(Version(match[1]))
    if glibc_versions:
        found.discard("glibc")
        found.add(f"glibc>={max(glibc_versions)}")
    return sorted(found)


def _pkgbuild(fields: _Fields, functions: Mapping[str, Sequence[str]]) -> str:
    lines = []
    for key, value in fields.items():
        if value:
            quoted = shlex.quote(value) if isinstance(value, str) else f"({shlex.join(value)})"
            lines.append(f"{key}={quoted}")
    for name, commands in functions.items():
        lines += ["", f"{name}() {{", *(f"  {command}" for command in commands), "}"]
    return "\n".join([*lines, ""])


def _makepkg(job: packer.Packer, metadata: PackageMetadata, pkgbuild: str, option: str) -> str:
    files = {
        "PKGBUILD": pkgbuild,
        "makepkg.conf": f"{_MAKEPKG_CONF}PACKAGER={shlex.quote(metadata.maintainer)}\n",
        "pacman.conf": _PACMAN_CONF,
    }
    packer.write_files(job.folder, files)
    return job.run("makepkg", "makepkg", "--config", "/job/makepkg.conf", option)


def _index(sandbox: Sandbox, folder: Path, epoch: int) -> None:
    script = f"repo-add --quiet --prevent-downgrade /index/{NAME}.db.tar /repo/*.pkg.tar.zst"
    sandbox.run(["sh", "-c", script]).check("repo-add")
    # repo-add's tars hold the current time, and not every web server follows its links to them.
    for name in _DATABASES:
        link, tar, entries = folder / name, folder / f"{name}.tar", folder / "entries"
        link.unlink()
        entries.mkdir()
        unpack_tar(tar, entries)
        write_tar(entries, link, epoch)
        shutil.rmtree(entries)
        tar.unlink()


def _sign(
    _cache: ResultCache, _sandboxes: Sandboxes, signer: signing.Signer, package: Path
) -> None:
    signer.sign(package, package.with_name(f"{package.name}.sig"), signing.BINARY)


PACMAN = RepositoryKind(
    name="pacman",
    names=r"\.pkg\.tar\.zst$",
    pool=".",
    index=_index,
    signatures={f"{name}.sig": Signature(name, signing.BINARY) for name in _DATABASES},
    sign_package=_sign,
)
