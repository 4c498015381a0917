"""What a package says of itself, and which relations a set of packages breaks."""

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
    """Yield each package with an unmet relation, with that relation and the names in it."""
    offers: dict[str, list[tuple[str, str | None]]] = {}
    for each in installed:
        offers.setdefault(each["Package"], []).append((each["Package"], each["Version"]))
        for (provided,) in each.relations["provides"] or ():
            version = provided["version"][1] if provided["version"] else None
            offers.setdefault(provided["name"], []).append((each["Package"], version))
    for each in installed:
        for field in ("pre-depends", "depends", "breaks", "conflicts"):
            for choices in each.relations[field] or ():
                met = {name for one in choices for name in _meeting(one, offers)}
                if (met - {each["Package"]}) if field in {"breaks", "conflicts"} else not met:
                    names = met | {one["name"] for one in choices}
                    yield each["Package"], f"{field} {PkgRelation.str([choices])}", names


def _meeting(
    wanted: "PkgRelation.ParsedRelation", offers: Mapping[str, list[tuple[str, str | None]]]
) -> Iterator[str]:
    for name, version in offers.get(wanted["name"], ()):
        limit = wanted["version"]
        compare = _COMPARE.get(limit[0] if limit else "", operator.eq)
        if not limit or (version and compare(Version(version), Version(limit[1]))):
            yield name
