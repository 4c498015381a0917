"""The texts that Debian's binary and source packages both have."""

import textwrap
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import format_datetime

from debian.deb822 import Deb822

from rocsmith.packaging.bundle import GENERATED_CHANGE, PackageMetadata, Relation


def paragraph(fields: Mapping[str, str | None]) -> str:
    """Return a paragraph of a control file. Empty fields are left out."""
    return str(Deb822({key: value for key, value in fields.items() if value}))


def description(summary: str, text: str) -> str:
    lines = textwrap.wrap(text, 78, initial_indent=" ", subsequent_indent=" ")
    return "\n".join([summary, *lines])


def dependency(relation: Relation) -> str:
    if not relation.operator:
        return relation.name
    return f"{relation.name} ({relation.operator} {relation.version})"


def changelog_of(name: str, metadata: PackageMetadata) -> str:
    """Return the maintainer's changelog, or else a generated one for the package `name`."""
    latest = metadata.changelog[0]
    return metadata.changelog_text or changelog(name, latest.version, latest.author, latest.epoch)


def changelog(name: str, version: str, maintainer: str, epoch: int) -> str:
    date = format_datetime(datetime.fromtimestamp(epoch, UTC))
    heading = f"{name} ({version}) unstable; urgency=medium"
    return f"{heading}\n\n  {GENERATED_CHANGE}\n\n -- {maintainer}  {date}\n"


def lintian_overrides(metadata: PackageMetadata) -> str:
    overrides = metadata.overrides.get("lintian", {})
    return "".join(f"# {why}\n{tag}\n" for tag, why in overrides.items())
