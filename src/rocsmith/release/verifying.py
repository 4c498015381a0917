"""Checking a release against its manifest, and making it again."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from rocsmith.engine.cache import ResultCache
from rocsmith.errors import BuildError, UsageError
from rocsmith.formats.archives import unpack_source
from rocsmith.formats.tree import differences
from rocsmith.release import manifest
from rocsmith.release.making import release_here
from rocsmith.release.manifest import Manifest
from rocsmith.release.shards import RESULT
from rocsmith.release.snapshot import restored, snapshot_in
from rocsmith.results.sections import Artifact
from rocsmith.services import Services
from rocsmith.subjects import images, packages
from rocsmith.subjects.sandboxes import Sandboxes

# A delay that changes every field of a date, from the year to the second.
_DELAY = 400 * 86400 + 3723
_RECORDS = {"sbom", "provenance", "checksums", "manifest"}


@dataclass(frozen=True)
class Difference:
    artifact: str
    message: str
    files: tuple[str, ...] = ()
    """The files inside the artifact that differ."""


@dataclass(frozen=True)
class Verification:
    artifacts: tuple[Artifact, ...]
    differences: tuple[Difference, ...]
    rebuilt: bool
    notes: tuple[str, ...]

    @property
    def status(self) -> Literal["pass", "fail"]:
        return "fail" if self.differences else "pass"


def verify(services: Services, folder: Path, *, rebuild: bool) -> Verification:
    """Check a release against its manifest. If it matches, `rebuild` also makes it again."""
    listed, notes = manifest.read(folder), []
    faults = (*manifest.faults(folder, listed), *manifest.unlisted(folder, listed))
    found = [Difference(name, fault) for name, fault in faults]
    if rebuilt := rebuild and not found:
        found = _against_rebuild(services, folder, listed)
    if rebuilt and found:
        notes = ['The rebuild has a later date, so files with __DATE__ differ. See "build.dated".']
        if listed.rocsmith != manifest.builder():
            notes = [
                f"It was made by rocsmith {listed.rocsmith}, and this is {manifest.builder()}."
            ]
    return Verification(listed.artifacts, tuple(found), rebuilt, tuple(notes))


def _against_rebuild(services: Services, folder: Path, listed: Manifest) -> list[Difference]:
    """Make the release from its own recipes, with an empty cache and a later date."""
    if any(artifact.format == RESULT for artifact in listed.artifacts):
        raise UsageError(f"{folder} is a shard.", fix="Merge it, and rebuild that release.")
    snapshot = folder / snapshot_in(folder, listed).path
    with (
        services.cache.scratch() as home,
        restored(replace(services, cache=ResultCache(home)), snapshot, listed) as restored_release,
    ):
        empty, stack, request = restored_release
        again = release_here(empty, stack, request, delay=_DELAY)
        if again.result.status != "pass":
            causes = (finding.message for finding in again.result.findings)
            raise BuildError(f"The rebuilt release fails its tests. {next(causes, '')}")
        made = {
            file.artifact.path: file for file in again.files if file.artifact.format != "manifest"
        }
        found = []
        for artifact in listed.artifacts:
            if not (new := made.pop(artifact.path, None)):
                found.append(Difference(artifact.path, "was not made again."))
            elif new.artifact.sha256 != artifact.sha256:
                inside = _differing_files(
                    empty.cache,
                    empty.sandboxes,
                    artifact.format,
                    old=folder / artifact.path,
                    new=new.path,
                )
                only = "" if inside or artifact.format in _RECORDS else " only in how it is packed"
                found.append(Difference(artifact.path, f"differs{only}.", inside))
    return [*found, *(Difference(name, "was made, but is not in the release.") for name in made)]


def _differing_files(
    cache: ResultCache, sandboxes: Sandboxes, kind: str, *, old: Path, new: Path
) -> tuple[str, ...]:
    """Unpack two versions of an artifact, and return the paths that differ."""

    def opened(path: Path, folder: Path) -> Path:
        if kind != "wheel" and packages.is_package(path):
            return packages.unpack(cache, sandboxes, path)
        if kind == "oci":
            images.unpack(cache, path, path.name, folder)
            return folder / "root"
        if ".tar" in path.suffixes or kind == "wheel":
            unpack_source(path, folder)
        return folder

    with cache.scratch() as first, cache.scratch() as second:
        return tuple(f"/{path}" for path in differences(opened(old, first), opened(new, second)))
