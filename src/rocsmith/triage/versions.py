"""The versions in a text: from apt, dpkg, pacman, rpm, dnf and pip, and from programs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import re2

from rocsmith.findings import Finding, finding
from rocsmith.triage.rules import RULES

_ENTRY = re.compile(
    rf"""\n[ \t|]{{0,16}}+(?:[hi]i[ \t]+|\[(?:pip3?|conda)\][ \t]+|[\w-]{{2,20}}/)?
    (?P<name>{RULES["packages"]}[\w+.-]{{0,60}}?)
    (?::amd64|\.x86_64|\.noarch|(?P<suites>/[\w,.-]{{1,200}}))?
    (?:[ \t|]{{1,100}}+|==|-(?=\d[\w.~+:]*+-\d[\w.~+]*+\s))
    (?P<version>(?:\d+:)?\d{{1,4}}[.-]\d[\w.~+-]{{0,80}})(?P<rest>[^\n]{{0,80}})""",
    re.VERBOSE,
)
_HAS_ENTRY = re2.compile(rf"\n[^\n]{{0,40}}{RULES['packages']}\S*[ \t|=-]+[\d:]+[.-]\d".encode())
_COMPONENTS = {name: re2.compile(pattern.encode()) for name, pattern in RULES["components"].items()}
_MOST = 2000


@dataclass(frozen=True)
class LoggedVersion:
    name: str
    version: str
    release: str | None
    """The ROCm release that a package belongs to, where its version tells."""


class VersionFinder:
    def __init__(self) -> None:
        self._found: dict[tuple[str, str], LoggedVersion] = {}
        self._components = dict(_COMPONENTS)

    def read(self, text: str, data: bytes) -> None:
        for name, pattern in list(self._components.items()):
            if found := pattern.search(data):
                self._found[name, ""] = LoggedVersion(name, found[1].decode(), None)
                del self._components[name]
        if len(self._found) < _MOST and _HAS_ENTRY.search(data):
            for name, suites, version, rest in dict.fromkeys(_ENTRY.findall(text)):
                # apt also lists what could be installed, and what has been removed.
                if not suites or re.search(r"\[(installed|upgradable)", rest):
                    version = "".join(re.findall(r"upgradable from: ([^\]]+)", rest)) or version
                    self._found[name, version] = LoggedVersion(
                        name, version, _release(name, version)
                    )

    @property
    def versions(self) -> tuple[LoggedVersion, ...]:
        return tuple(self._found.values())

    def findings(self) -> Iterator[Finding]:
        """Yield a finding if the packages belong to more than one ROCm release."""
        by_release: dict[str, list[str]] = {}
        for logged in self.versions:
            if logged.release:
                by_release.setdefault(logged.release, []).append(f"{logged.name} {logged.version}")
        if len(by_release) > 1:
            parts = (f"{r}: {', '.join(names[:3])}" for r, names in sorted(by_release.items()))
            yield finding("mixed-rocm-versions", f"{'; '.join(parts)}.")


def _release(name: str, version: str) -> str | None:
    patterns = [*RULES["releases"]]
    if re.match(RULES["versioned_by_release"], name):
        patterns.append(r"^(?:\d+:)?([4-9])\.(\d+)")
    found = next(filter(None, (re.search(pattern, version) for pattern in patterns)), None)
    return f"{found[1]}.{int(found[2])}" if found else None
