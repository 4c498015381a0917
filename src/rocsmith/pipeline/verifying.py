"""Checking a release against its manifest, and making it again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith.errors import BuildError, UsageError
from rocsmith.formats.archives import unpack_source
from rocsmith.formats.tree import differences
from rocsmith.pipeline import manifest
from rocsmith.pipeline.manifest import Manifest
from rocsmith.pipeline.release import release
from rocsmith.pipeline.shards import RESULT
from rocsmith.pipeline.snapshot import revived, snapshot_in
from rocsmith.roots import images, packages
from rocsmith.roots.machine import Machine

# Another year, month, day, hour, minute and second.
_DELAY = 400 * 86400 + 3723
_RECORDS = {"sbom", "provenance", "checksums", "manifest"}


@dataclass(frozen=True)
class Difference:
    artifact: str
    message: str
    files: tuple[str, ...] = ()
    """Those inside the artifact that differ."""


def against_manifest(folder: Path, listed: Manifest) -> list[Difference]:
    return [Difference(name, fault) for name, fault in manifest.faults(folder, listed)]


def against_rebuild(machine: Machine, folder: Path, listed: Manifest) -> list[Difference]:
    """Make the release from its own recipes, with an empty cache and a later date."""
    if any(each.format == RESULT for each in listed.artifacts):
        raise UsageError(f"{folder} is a shard.", fix="Merge it, and rebuild that release.")
    snapshot = folder / snapshot_in(folder, listed).path
    with (
        machine.scratch() as home,
        revived(replace(machine, home=home, shelves=()), snapshot, listed) as (inputs, order),
    ):
        again, empty = release(replace(inputs, delay=_DELAY), order), inputs.machine
        if again.result.status != "pass":
            causes = (each.message for each in again.result.findings)
            raise BuildError(f"The rebuilt release fails its tests. {next(causes, '')}")
        made = {
            each.artifact.path: each for each in again.files if each.artifact.format != "manifest"
        }
        found = []
        for artifact in listed.artifacts:
            if not (new := made.pop(artifact.path, None)):
                found.append(Difference(artifact.path, "was not made again."))
            elif new.artifact.sha256 != artifact.sha256:
                inside = tuple(_inside(empty, artifact.format, folder / artifact.path, new.path))
                only = "" if inside or artifact.format in _RECORDS else " only in how it is packed"
                found.append(Difference(artifact.path, f"differs{only}.", inside))
    return [*found, *(Difference(name, "was made, but is not in the release.") for name in made)]


def _inside(machine: Machine, kind: str, old: Path, new: Path) -> Iterator[str]:
    def opened(path: Path, folder: Path) -> Path:
        if packages.is_package(path):
            return packages.unpack(machine, path)
        if kind == "oci":
            images.unpack(machine, path, path.name, folder)
            return folder / "root"
        if ".tar" in path.suffixes:
            unpack_source(path, folder)
        return folder

    with machine.scratch() as first, machine.scratch() as second:
        yield from (f"/{path}" for path in differences(opened(old, first), opened(new, second)))
