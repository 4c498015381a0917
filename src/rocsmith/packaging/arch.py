"""A bundle as an Arch package, made by the locked makepkg."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from rocsmith import progress
from rocsmith.engine.cache import ResultCache
from rocsmith.packaging import packer
from rocsmith.packaging.bundle import Bundle, PackageMetadata
from rocsmith.packaging.depends import arch_depends, needs_of
from rocsmith.packaging.distributions import arch_name, arch_revision, arch_version
from rocsmith.subjects.installed import BaseRoot
from rocsmith.subjects.sandboxes import Sandboxes

# No file may be changed on its way in. Stripping would break the code objects.
UNTOUCHED = ("!strip", "!debug", "!lto", "!purge", "!zipman", "docs", "libtool", "staticlibs")
_MAKEPKG_CONF = """\
CARCH=x86_64 CHOST=x86_64-pc-linux-gnu PKGDEST=/out PKGEXT=.pkg.tar.zst SRCEXT=.src.tar.gz
BUILDENV=() OPTIONS=() COMPRESSZST=(zstd -c -6 -T2 -)
"""
_PACMAN_CONF = "[options]\nArchitecture = x86_64\nDBPath = /job/db\nSigLevel = Never\n"
_INSTALL = ("pacman", "-Udd", "--noconfirm", "--config=pacman.conf", "--root=/job/installed")


def write_arch(
    folder: Path,
    cache: ResultCache,
    sandboxes: Sandboxes,
    base: BaseRoot,
    release: PackageMetadata,
    bundle: Bundle,
) -> None:
    version = f"{arch_version(release.version)}-{arch_revision(release.revision)}"
    package = arch_name(bundle.name)
    name = f"{package}-{version}-x86_64.pkg.tar.zst"
    fields = header(package, release.version, release, bundle.summary, bundle.license) | {
        "depends": [*relations(bundle, release), *arch_depends(needs_of(bundle))],
        "provides": bundle.provides,
    }
    with progress.step(f"Pack {name}"), packer.job(cache, sandboxes, base.epoch, folder) as job:
        notice = {f"/usr/share/licenses/{package}/copyright": bundle.notice}
        bundle.copy(job.folder / "tree", notice, base.epoch, library_mode=0o755)
        script = pkgbuild(fields, 'package() {\n  cp -al /job/tree/. "$pkgdir"\n}\n')
        makepkg(job, release, script, "--nodeps")
        job.check_install(name, *_INSTALL, "--dbpath=/job/db", f"/out/{name}")


def relations(bundle: Bundle, release: PackageMetadata) -> list[str]:
    return bundle.relations("arch", release, lambda name, way, its: f"{name}{way}{_spelt(its)}")


def _spelt(version: str) -> str:
    upstream, dash, revision = version.partition("-")
    return arch_version(upstream) + dash + arch_revision(revision)


def header(
    name: str, version: str, release: PackageMetadata, summary: str, licence: str
) -> dict[str, str | Sequence[str]]:
    return {
        "pkgname": name,
        "pkgver": arch_version(version),
        "pkgrel": arch_revision(release.revision),
        "pkgdesc": summary,
        "url": release.homepage or "",
        "arch": ["x86_64"],
        "license": [licence],
        "options": UNTOUCHED,
    }


def pkgbuild(fields: Mapping[str, str | Sequence[str]], functions: str) -> str:
    lines = (
        f"{key}={shlex.quote(value) if isinstance(value, str) else f'({shlex.join(value)})'}\n"
        for key, value in fields.items()
        if value
    )
    return f"{''.join(lines)}\n{functions}"


def makepkg(job: packer.Packer, release: PackageMetadata, script: str, *arguments: str) -> str:
    configuration = f"{_MAKEPKG_CONF}PACKAGER={shlex.quote(release.maintainer)}\n"
    texts = {"PKGBUILD": script, "makepkg.conf": configuration, "pacman.conf": _PACMAN_CONF}
    for name, text in texts.items():
        (job.folder / name).write_text(text, encoding="utf-8")
    return job.run("makepkg", "makepkg", "--config", "/job/makepkg.conf", *arguments)
