"""A bundle as an .rpm, made by the locked rpmbuild."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from email.utils import format_datetime
from pathlib import Path

from rocsmith import progress
from rocsmith.cache.results import ResultCache
from rocsmith.formats.tree import is_folder
from rocsmith.roots.installed import BaseRoot
from rocsmith.roots.sandboxes import Sandboxes
from rocsmith.ship import packer
from rocsmith.ship.bundle import Bundle, PackageMetadata
from rocsmith.ship.depends import needs_of, rpm_requires
from rocsmith.ship.distributions import DISTRIBUTIONS, rpm_name, rpm_version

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


def preamble(tags: Iterable[tuple[str, object]], description: str) -> str:
    lines = [f"{tag}: {text(str(value))}" for tag, value in tags if value]
    return "\n".join([*lines, "", "%description", *map(text, textwrap.wrap(description, 79)), ""])


def changelog(version: str, maintainer: str, epoch: int) -> str:
    # As for an email, since strftime would name the day in the user's language.
    weekday, day, month, year = format_datetime(datetime.fromtimestamp(epoch, UTC)).split()[:4]
    heading = f"* {weekday[:3]} {month} {day} {year} {text(maintainer)} - {version}"
    return f"%changelog\n{heading}\n- Made by rocsmith from its recipes.\n"


def rpmlint_filters(overrides: Mapping[str, str]) -> str:
    patterns = {rf"[EW]: {re.escape(tag)}( |$)": why for tag, why in overrides.items()}
    return "".join(f'# {why}\naddFilter(r"{pattern}")\n' for pattern, why in patterns.items())


def _spec(release: PackageMetadata, bundle: Bundle, tree: Path, epoch: int) -> str:
    version, required = f"{release.version}-{release.revision}", bundle.requires
    own = bundle.relations(lambda name: f"{name} = {version}")
    bundled = {
        f"bundled({c.source or c.name}) = {rpm_version(c.source_version or c.version)}"
        for c in bundle.components
    }
    tags = [
        *(("Name", rpm_name(bundle.name)), ("Version", release.version)),
        *(("Release", release.revision), ("Summary", bundle.summary), ("License", bundle.license)),
        *(("URL", release.homepage), ("Packager", release.maintainer)),
        ("Group", "Development/Libraries"),
        # rpm's generator would have the vendored libraries both required and provided.
        ("AutoReqProv", "no"),
        *(("Requires", each) for each in (*own, *rpm_requires(needs_of(bundle)))),
        *(
            ("Provides", each)
            for each in (None if required else bundle.build_name, *sorted(bundled))
        ),
    ]
    files = "".join(f"{line}\n" for line in _owned(tree, tree))
    return "\n".join(
        [
            UNTOUCHED,
            preamble(tags, bundle.description),
            "%install\ncp -al /job/tree/. %{buildroot}\n",
            f"%files\n%defattr(-,root,root,-)\n{files}",
            changelog(version, release.maintainer, epoch),
        ]
    )


def _owned(top: Path, folder: Path) -> Iterator[str]:
    """Yield the %files list. It names whole folders, so that removal leaves none behind."""
    for entry in sorted(folder.iterdir()):
        path = f"/{entry.relative_to(top)}"
        if is_folder(entry) and path in DISTRIBUTIONS["system_folders"]:
            yield from _owned(top, entry)
        else:
            quoted = text(re.sub(r'(["\\])', r"\\\1", path))
            yield f'{"%license " * (folder.name == "licenses")}"{quoted}"'
