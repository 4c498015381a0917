"""The parts of a spec file, and running the locked rpmbuild on one."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from email.utils import format_datetime

from rocsmith.knowledge import known
from rocsmith.packaging.bundle import BinaryPackage, PackageMetadata, settle
from rocsmith.packaging.packer import Packer, write_files

Tags = list[tuple[str, str | None]]

SYSTEM_FOLDERS: Sequence[str] = known("packaging/distributions.yaml")["system_folders"]
UNTOUCHED = """\
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
"""
"""Keeps rpmbuild from changing any file. Stripping would break the code objects."""
_MACROS = {
    "_topdir": "/job",
    "_tmppath": "/job",
    "_rpmdir": "/out",
    "_srcrpmdir": "/out",
    "_sourcedir": "/job/sources",
    "_build_name_fmt": "%%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm",
    "_buildhost": "rocsmith",
    "use_source_date_epoch_as_buildtime": "1",
    "build_mtime_policy": "clamp_to_source_date_epoch",
    "_binary_payload": "w6T2.zstdio",
}


def rpm_name(debian: str) -> str:
    return re.sub(r"-dbgsym$", "-debuginfo", re.sub(r"-dev$", "-devel", debian))


def rpm_version(debian: str) -> str:
    """Return the upstream part of a Debian version. A tilde sorts first in both formats."""
    upstream = re.sub(r"^\d+:|-[^-]*$", "", debian)
    return re.sub(r"[^\w.+~]", ".", upstream)


def text(users: str) -> str:
    """Escape text for a spec, which expands macros everywhere and runs %(...) as a command."""
    return users.replace("%", "%%")


def source_tags(metadata: PackageMetadata) -> Tags:
    return [
        ("Name", metadata.source),
        ("Version", metadata.version),
        ("Release", str(metadata.revision)),
        ("URL", metadata.homepage),
        ("Packager", metadata.maintainer),
    ]


def summary_tags(summary: str, licence: str) -> Tags:
    return [("Summary", summary), ("License", licence), ("Group", "Development/Libraries")]


def requires(package: BinaryPackage) -> Tags:
    """Return the Requires that do not come from the package's binaries."""
    related = (
        f"{rpm_name(relation.name)} {relation.operator} {relation.version}".rstrip()
        for relation in package.relations
    )
    return [("Requires", name) for name in (*related, *package.depends.get("rpm", ()))]


def preamble(
    tags: Iterable[tuple[str, str | None]], description: str, *, subpackage: str = ""
) -> str:
    """Return the tags and the description of the main package, or of a subpackage."""
    lines = [f"%package -n {subpackage}"] if subpackage else []
    lines += [f"{tag}: {text(value)}" for tag, value in tags if value]
    lines += ["", section("description", subpackage)]
    lines += map(text, textwrap.wrap(description, 79))
    return "\n".join([*lines, ""])


def section(name: str, subpackage: str) -> str:
    return f"%{name} -n {subpackage}" if subpackage else f"%{name}"


def changelog(metadata: PackageMetadata) -> str:
    lines = ["%changelog"]
    for entry in metadata.changelog:
        # strftime would name the day and the month in the user's language.
        date = format_datetime(datetime.fromtimestamp(entry.epoch, UTC))
        weekday, day, month, year = date.replace(",", "").split()[:4]
        lines.append(f"* {weekday} {month} {day} {year} {text(entry.author)} - {entry.version}")
        for line in entry.changes:
            lines.append(text(f"-{line[1:]}" if line.startswith("*") else f"  {line}"))
        lines.append("")
    return "\n".join(lines)


def rpmlint_filters(overrides: Mapping[str, str]) -> str:
    patterns = {rf"[EW]: {re.escape(tag)}( |$)": why for tag, why in overrides.items()}
    return "".join(f'# {why}\naddFilter(r"{pattern}")\n' for pattern, why in patterns.items())


def defining(macros: Mapping[str, str]) -> list[str]:
    """Return the options that define macros for one of rpm's programs."""
    return [word for name, value in macros.items() for word in ("--define", f"{name} {value}")]


RPMBUILD = ("rpmbuild", "--quiet", "--nodeps", *defining(_MACROS))


def build_srpm(job: Packer, name: str, spec: str) -> None:
    """Make a source rpm of a spec and the files in `job.sources`."""
    write_files(job.folder / "specs", {f"{name}.spec": spec})
    settle(job.folder / "specs", job.epoch)
    job.run("rpmbuild", *RPMBUILD, "-bs", f"specs/{name}.spec")
