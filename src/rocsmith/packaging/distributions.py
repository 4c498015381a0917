"""What differs between the package formats: names, versions and the system's own packages."""

import re
from collections.abc import Mapping
from typing import Any

from rocsmith.knowledge import known

DISTRIBUTIONS: Mapping[str, Any] = known("packaging/distributions.yaml")
DEBUG = "-dbgsym"


def rpm_name(name: str) -> str:
    return re.sub(f"{DEBUG}$", "-debuginfo", re.sub(r"-dev$", "-devel", name))


def arch_name(name: str) -> str:
    return re.sub(f"{DEBUG}$", "-debug", name)


def rpm_version(debian: str) -> str:
    """Return the upstream part of a Debian version. Both formats sort a tilde first."""
    upstream = re.sub(r"^\d+:|-[^-]*$", "", debian)
    return re.sub(r"[^\w.+~]", ".", upstream)


def arch_version(version: str) -> str:
    """pacman has no tilde. It sorts 7.2rc1 before 7.2, and 7.2.a after it."""
    later = re.sub(r"^([\d.]*\d)(?=[a-z])", r"\1.", version)
    return re.sub(r"~+(?=[a-z])", "", re.sub(r"~+(?![a-z~])", "~pre", later))


def arch_revision(revision: int | str) -> str:
    """pacman takes only a number, or two with a dot between them."""
    return ".".join(re.findall(r"\d+", str(revision))[:2])
