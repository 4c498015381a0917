"""Checking a release against its manifest, and making it again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith.build.inputs import Inputs
from rocsmith.errors import BuildError, UsageError
from rocsmith.formats.archives import unpack_source, unpack_tar
from rocsmith.formats.tree import differences
from rocsmith.lock import model
from rocsmith.pipeline import manifest
from rocsmith.pipeline.manifest import Manifest
from rocsmith.pipeline.order import Order
from rocsmith.pipeline.release import release
from rocsmith.roots import images, packages
from rocsmith.roots.machine import Machine
from rocsmith.spec.project import Project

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
    snapshot = next((each for each in listed.artifacts if each.format == "recipes"), None)
    if snapshot is None:
        raise UsageError(
            f"The release in {folder} does not carry its recipes.", fix="Release again."
        )
    with machine.scratch() as home:
        (project := Project(home / "project")).folder.mkdir()
        unpack_tar(folder / snapshot.path, project.folder)
        toolbox = model.read(project.path(model.lock_name("toolbox")))
        empty = replace(machine, home=home, toolbox=toolbox.with_roots_of(machine.toolbox))
        inputs = replace(Inputs.of(empty, project, listed.stack), delay=_DELAY)
        order = Order.parse(inputs, ",".join(listed.targets), formats=",".join(listed.formats))
        order = replace(order, workloads=listed.workloads, images=listed.images, trim=listed.trim)
        again = release(inputs, order)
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
            images.unpack_archive(machine, path, folder)
            return folder / "root"
        if ".tar" in path.suffixes:
            unpack_source(path, folder)
        return folder

    with machine.scratch() as first, machine.scratch() as second:
        yield from (f"/{path}" for path in differences(opened(old, first), opened(new, second)))
