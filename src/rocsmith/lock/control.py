"""Reading a .deb's control file, and finding unmet relations in a set of packages."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from debian.deb822 import Packages, PkgRelation
from debian.debian_support import Version

from rocsmith.formats.archives import deb_control

_COMPARE = {
    "<<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">>": operator.gt,
}


def control(deb: Path) -> Packages:
    return Packages(deb_control(deb))


def broken(installed: Sequence[Packages]) -> Iterator[tuple[str, str, set[str]]]:
    """Yield (package, relation, names involved) for each unmet dependency and each conflict."""
    offers: dict[str, list[tuple[str, str | None]]] = {}
    for package in installed:
        offers.setdefault(package["Package"], []).append((package["Package"], package["Version"]))
        for (provided,) in package.relations["provides"] or ():
            version = provided["version"][1] if provided["version"] else None
            offers.setdefault(provided["name"], []).append((package["Package"], version))
    for package in installed:
        for field in ("pre-depends", "depends", "breaks", "conflicts"):
            for choices in package.relations[field] or ():
                met = {name for choice in choices for name in _meeting(choice, offers)}
                if (met - {package["Package"]}) if field in {"breaks", "conflicts"} else not met:
                    names = met | {choice["name"] for choice in choices}
                    yield package["Package"], f"{field} {PkgRelation.str([choices])}", names


def _meeting(
    wanted: "PkgRelation.ParsedRelation", offers: Mapping[str, list[tuple[str, str | None]]]
) -> Iterator[str]:
    """Yield the names of the packages that satisfy a relation."""
    for name, version in offers.get(wanted["name"], ()):
        limit = wanted["version"]
        compare = _COMPARE.get(limit[0] if limit else "", operator.eq)
        if not limit or (version and compare(Version(version), Version(limit[1]))):
            yield name
