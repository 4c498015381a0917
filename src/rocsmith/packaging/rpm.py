"""A bundle as an .rpm, made by the locked rpmbuild."""

import re
import shlex
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import format_datetime
from pathlib import Path

from rocsmith import progress
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tree import is_folder
from rocsmith.packaging import packer
from rocsmith.packaging.bundle import Bundle, PackageMetadata, settle
from rocsmith.packaging.depends import needs_of, rpm_requires, sonames
from rocsmith.packaging.distributions import DISTRIBUTIONS, rpm_name, rpm_version
from rocsmith.spec.changelog import ChangelogEntry
from rocsmith.subjects.installed import BaseRoot
from rocsmith.subjects.sandboxes import Sandboxes

# No file may be changed on its way in. Stripping would break the code objects.
UNTOUCHED = """\
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
"""
_MACROS = (
    *(
        "_topdir /job",
        "_tmppath /job",
        "_rpmdir /out",
        "_srcrpmdir /out",
        "_sourcedir /job/sources",
    ),
    "_build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm",
    *("_buildhost rocsmith", "use_source_date_epoch_as_buildtime 1"),
    *("build_mtime_policy clamp_to_source_date_epoch", "_binary_payload w6T2.zstdio"),
)
RPMBUILD = ("rpmbuild", "--quiet", "--nodeps", *(w for m in _MACROS for w in ("--define", m)))
# With no scripts to run, installing needs no chroot.
_INSTALL = (
    "rpm",
    "-i",
    "--nodeps",
    "--dbpath=/job/db",
    "--badreloc",
    "--relocate=/=/job/installed",
)


def write_rpm(
    folder: Path,
    cache: ResultCache,
    sandboxes: Sandboxes,
    base: BaseRoot,
    release: PackageMetadata,
    bundle: Bundle,
) -> None:
    package = rpm_name(bundle.name)
    name = f"{package}-{release.version}-{release.revision}.x86_64.rpm"

    with progress.step(f"Pack {name}"), packer.job(cache, sandboxes, base.epoch, folder) as job:
        notice = {f"/usr/share/licenses/{package}/copyright": bundle.notice}
        bundle.copy(job.folder / "tree", notice, base.epoch, library_mode=0o755)
        spec = _spec(release, bundle, job.folder / "tree", base.epoch)
        (job.folder / "package.spec").write_text(spec, encoding="utf-8")
        job.run(f"Packing {name}", *RPMBUILD, "-bb", "package.spec")
        job.check_install(name, *_INSTALL, f"/out/{name}")


def text(users: str) -> str:
    """Escape text for a spec, which expands macros everywhere and runs %(...) as a command."""
    return users.replace("%", "%%")


def preamble(tags: Iterable[tuple[str, object]], description: str, which: str = "") -> str:
    lines = [f"{tag}: {text(str(value))}" for tag, value in tags if value]
    return "\n".join(
        [*lines, "", f"%description{which}", *map(text, textwrap.wrap(description, 79)), ""]
    )


def changelog(version: str, maintainer: str, epoch: int) -> str:
    return changelog_of(
        [ChangelogEntry(version, maintainer, epoch, ("* Made by rocsmith from its recipes.",))]
    )


def rpmlint_filters(overrides: Mapping[str, str]) -> str:
    patterns = {rf"[EW]: {re.escape(tag)}( |$)": why for tag, why in overrides.items()}
    return "".join(f'# {why}\naddFilter(r"{pattern}")\n' for pattern, why in patterns.items())


def changelog_of(entries: Iterable[ChangelogEntry]) -> str:
    lines = ["%changelog"]
    for each in entries:
        # As for an email, since strftime would name the day in the user's language.
        weekday, day, month, year = format_datetime(
            datetime.fromtimestamp(each.epoch, UTC)
        ).split()[:4]
        lines += [f"* {weekday[:3]} {month} {day} {year} {text(each.author)} - {each.version}"]
        lines += [
            *(text(f"-{line[1:]}" if line[0] == "*" else f"  {line}") for line in each.changes),
            "",
        ]
    return "\n".join(lines)


def source_tags(name: str, release: PackageMetadata) -> list[tuple[str, object]]:
    tags = [("Name", name), ("Version", release.version), ("Release", release.revision)]
    return [*tags, ("URL", release.homepage), ("Packager", release.maintainer)]


def _spec(release: PackageMetadata, bundle: Bundle, tree: Path, epoch: int) -> str:
    """A package that is not named as its source package is a subpackage of that."""
    name, version = rpm_name(bundle.name), f"{release.version}-{release.revision}"
    own = bundle.relations("rpm", release, lambda other, way, its: f"{rpm_name(other)} {way} {its}")
    bundled = {
        f"bundled({c.source or c.name}) = {rpm_version(c.source_version or c.version)}"
        for c in bundle.components[bool(bundle.shape) :]
    }
    about = [
        ("Summary", bundle.summary),
        ("License", bundle.license),
        ("Group", "Development/Libraries"),
    ]
    tags = [
        # rpm's generator would have the vendored libraries both required and provided.
        ("AutoReqProv", "no"),
        *(("Requires", each) for each in (*own, *rpm_requires(needs_of(bundle)))),
        *(("Provides", each) for each in (*bundle.provides, *sorted(bundled))),
        *(("Provides", f"{each}()(64bit)") for each in (sonames(bundle) if bundle.shape else ())),
    ]
    top, which = (
        [*source_tags(bundle.source, release), *about],
        "" if name == bundle.source else f" -n {name}",
    )
    parts = [preamble([*top, *(() if which else tags)], bundle.description)]
    parts += (
        [f"%package{which}", preamble([*about, *tags], bundle.description, which)] if which else []
    )
    files = "".join(f"{line}\n" for line in _owned(tree, tree))
    return "\n".join(
        [
            UNTOUCHED,
            *parts,
            "%install\ncp -al /job/tree/. %{buildroot}\n",
            f"%files{which}\n%defattr(-,root,root,-)\n{files}",
            changelog_of(bundle.shape.entries)
            if bundle.shape
            else changelog(version, release.maintainer, epoch),
        ]
    )


@dataclass(frozen=True)
class StackSource:
    """What a stack's rpms name as their source package: its recipes and locks."""

    name: str
    stack: str
    recipes: Path
    targets: tuple[str, ...]
    license: str
    """That of all that the rpms hold, as an SPDX expression."""


def write_stack_source(
    folder: Path,
    cache: ResultCache,
    sandboxes: Sandboxes,
    base: BaseRoot,
    release: PackageMetadata,
    source: StackSource,
) -> None:
    tags = [*source_tags(source.name, release), ("Summary", f"The recipes of {source.name}")]
    tags += [
        ("License", source.license),
        ("Group", "Development/Libraries"),
        ("Source0", source.recipes.name),
    ]
    options = shlex.join(["--stack", source.stack, "--gfx", ",".join(source.targets)])
    command = f"rocsmith release {text(options)} --format rpm --out %{{_rpmdir}}"
    steps = f"%prep\n%setup -q -c\n\n%build\n{command}\n"
    spec = preamble(
        [*tags, ("BuildRequires", "rocsmith")], "rocsmith makes the packages from these."
    )
    log = changelog(f"{release.version}-{release.revision}", release.maintainer, base.epoch)
    with packer.job(cache, sandboxes, base.epoch, folder) as job:
        (sources := job.folder / "sources").mkdir()
        shutil.copyfile(source.recipes, sources / source.recipes.name)
        (sources / f"{source.name}.spec").write_text(f"{spec}\n{steps}\n{log}", encoding="utf-8")
        settle(sources, base.epoch)
        job.run("rpmbuild", *RPMBUILD, "-bs", f"sources/{source.name}.spec")


def _owned(top: Path, folder: Path) -> Iterator[str]:
    """Yield the %files list. It names whole folders, so that removal leaves none behind."""
    for entry in sorted(folder.iterdir()):
        path = f"/{entry.relative_to(top)}"
        if is_folder(entry) and path in DISTRIBUTIONS["system_folders"]:
            yield from _owned(top, entry)
        else:
            quoted = text(re.sub(r'(["\\])', r"\\\1", path))
            yield f'{"%license " * (folder.name == "licenses")}"{quoted}"'
