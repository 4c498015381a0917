"""The Debian mirrors to download from, in the order in which they are tried."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

from debian.deb822 import Deb822

from rocsmith.errors import UsageError
from rocsmith.lock.addresses import with_login_quoted

SNAPSHOT = "https://snapshot.debian.org/archive/debian"
# How long after an index's date to ask the snapshot archive for it. The archive serves its last
# snapshot before the time asked for. It takes one an hour or two after an index is dated, and the
# next index comes six hours later. Point releases take longer to appear.
SNAPSHOT_DELAYS = (timedelta(hours=3), timedelta(hours=24))


@dataclass(frozen=True)
class Mirrors:
    mirror: str | None = field(repr=False)
    snapshot: str | None = field(repr=False)

    @classmethod
    def choose(cls, mirror: str | None, apt: Path = Path("/etc/apt")) -> "Mirrors":
        """Use the mirror given, or else this host's own, and then the snapshot archive."""
        snapshot = os.environ.get("ROCSMITH_SNAPSHOT", SNAPSHOT)
        return cls(
            _address(mirror) if mirror else next(host_mirrors(apt), None),
            _address(snapshot) if snapshot else None,
        )

    def urls(self, path: str, date: datetime | None) -> list[str]:
        """Return the addresses to try for a file that the archive had at a date. None is today."""
        bases = [self.mirror] if self.mirror else []
        if self.snapshot:
            times = [date + delay for delay in SNAPSHOT_DELAYS] if date else [datetime.now(UTC)]
            bases += [f"{self.snapshot}/{time:%Y%m%dT%H%M%SZ}" for time in times]
        return [f"{base}/{path}" for base in bases]


def _address(text: str) -> str:
    if re.match(r"(?i)\s*(https?|file):", text):
        return with_login_quoted(text.strip()).rstrip("/")
    if os.path.isdir(text):  # noqa: PTH112 (Its error would show the text, which may be a secret.)
        return Path(text).resolve().as_uri()
    raise UsageError(
        "The mirror is neither an http, https or file address nor a folder.",
        fix="Name the place that has dists/ and pool/ in it.",
    )


def host_mirrors(apt: Path) -> Iterator[str]:
    """Return the addresses of Debian's main archive in apt's configuration."""
    for uri, suites, components, keys in _sources(apt):
        for address in _expand(uri):
            own = address.endswith("/debian") or "debian-archive" in keys
            plain = any(re.fullmatch(r"[a-z]+", suite) for suite in suites)
            if own and plain and "main" in components and address.startswith(("http", "file:")):
                yield with_login_quoted(address)


def _sources(apt: Path) -> Iterator[tuple[str, list[str], list[str], str]]:
    files = [apt / "sources.list", *sorted(apt.glob("sources.list.d/*"))]
    for file in sorted(files, key=lambda file: not file.name.startswith(("sources.", "debian."))):
        lines = _lines(file)
        if file.suffix == ".list":
            for line in lines:
                if entry := re.match(r"\s*deb\s+(\[.*?\]\s*)?(\S+)\s+(\S+)([^#]*)", line):
                    yield entry[2], [entry[3]], entry[4].split(), entry[1] or ""
        elif file.suffix == ".sources":
            for stanza in Deb822.iter_paragraphs(lines, use_apt_pkg=False):
                if "deb" in stanza.get("Types", "").split() and stanza.get("Enabled") != "no":
                    suites, parts = (stanza.get(k, "").split() for k in ("Suites", "Components"))
                    for uri in stanza.get("URIs", "").split():
                        yield uri, suites, parts, stanza.get("Signed-By", "")


def _expand(uri: str) -> list[str]:
    """Return the mirrors that a URI stands for. Debian's cloud images use a mirror+file: list."""
    listed = _lines(Path(urlsplit(uri).path)) if uri.startswith("mirror+file:") else [uri]
    return [line.split()[0].rstrip("/") for line in listed if line.strip()]


def _lines(file: Path) -> list[str]:
    try:
        lines = file.read_text(errors="replace").splitlines()
    except OSError:
        return []
    return [line for line in lines if not line.startswith("#")]
