"""Asking apt which packages a root of a Debian suite needs. Each answer is cached by index."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from rocsmith import progress
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import BuildError, UsageError
from rocsmith.formats.archives import deb_control
from rocsmith.lock import resolve
from rocsmith.lock.model import File, Package
from rocsmith.lock.resolve import Apt, UnresolvedError
from rocsmith.subjects.packages import control_of
from rocsmith.subjects.sandboxes import Sandboxes

_ESSENTIAL = ("?essential", "apt", "mawk")
_NOT_THERE = re.compile(r"was not found|has no installation candidate")


class UnsatisfiableError(BuildError):
    """apt cannot install the packages. The message has apt's reasons."""


class Plan(BaseModel):
    """The packages that a root takes from its suite."""

    date: str
    """The date of the suite's index."""
    essential: tuple[Package, ...]
    every: tuple[Package, ...]
    needs_debs: bool
    """Whether these packages can be installed only together with the user's .debs."""

    @property
    def more(self) -> list[Package]:
        return [package for package in self.every if package not in self.essential]


@dataclass(frozen=True)
class _Deb:
    path: Path

    def key_material(self) -> object:
        """Key on the control file, as apt reads nothing else."""
        return deb_control(self.path)


def plan_for(
    sandboxes: Sandboxes, releases: Sequence[File], names: Sequence[str], debs: Sequence[Path]
) -> Plan:
    """Resolve some names and .debs. `releases` has the suite's InRelease, and then those below."""
    cache = sandboxes.roots.cache
    folder = cache.result(
        "subjects",
        _resolve,
        cache=cache,
        sandboxes=sandboxes.using("resolver"),
        releases=releases,
        names=names,
        debs=[_Deb(deb) for deb in debs],
    )
    return Plan.model_validate_json((folder / "plan.json").read_bytes())


def _resolve(
    folder: Path,
    *,
    cache: ResultCache,
    sandboxes: Sandboxes,
    releases: Sequence[File],
    names: Sequence[str],
    debs: Sequence[_Deb],
) -> None:
    suites = [release.suite for release in releases]
    files = [f"{resolve.STATE}/{index}.deb" for index in range(len(debs))]
    own = {control_of(deb.path).get("Package") for deb in debs}
    with cache.scratch() as state:
        sandbox = sandboxes.tool("resolver").bind(state, resolve.STATE, writable=True)
        for deb, inside in zip(debs, files, strict=True):
            sandbox = sandbox.bind(deb.path.resolve(), inside)
        apt = Apt(state, sandbox.run)
        date = resolve.offer(releases, sandboxes.roots.store, apt)
        with progress.step(f"Resolve the packages of {suites[0]}"):
            essential = _needed(suites, [], apt)
            wanted = [name for name in names if name.partition("=")[0] not in own]
            found = _needed(suites, [*_from_first(suites, wanted, apt), *files], apt)
            # apt may take the suite's file in place of a .deb that has the same version.
            every = tuple(package for package in found if package.name not in own)
            needs_debs = bool(debs) and not _is_complete(suites, every, apt)
    plan = Plan(date=date, essential=essential, every=every, needs_debs=needs_debs)
    (folder / "plan.json").write_text(plan.model_dump_json())


def _from_first(suites: Sequence[str], names: Sequence[str], apt: Apt) -> Sequence[str]:
    """Ask for the first suite's version of each name. apt would prefer sid's to experimental's."""
    has = resolve.package_names(suites[:1], apt) if names and suites[1:] else set()
    return [f"{name}/{suites[0]}" if name in has else name for name in names]


def _needed(suites: Sequence[str], wanted: Sequence[str], apt: Apt) -> tuple[Package, ...]:
    try:
        found = resolve.needed_for(suites, [*_ESSENTIAL, *wanted], apt)
    except UnresolvedError as error:
        if _NOT_THERE.search(error.reasons):
            raise
        raise UnsatisfiableError(f"apt says:\n{error.reasons}") from None
    return tuple(sorted(found, key=lambda package: f"{package.name}={package.version}"))


def _is_complete(suites: Sequence[str], packages: Sequence[Package], apt: Apt) -> bool:
    """Whether some packages need no others."""
    exact = [f"{package.name}={package.version}" for package in packages]
    try:
        return len(_needed(suites, exact, apt)) == len(packages)
    except (UnsatisfiableError, UsageError):
        return False
