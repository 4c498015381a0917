"""Pushing image archives through the Docker engine, which has the user's logins."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith import progress
from rocsmith.errors import MachineError, UsageError
from rocsmith.packaging.images import referrers
from rocsmith.subjects.engine import engine

_NAME = re.compile(
    r"(?P<repository>(?:[A-Za-z0-9.-]+(?::\d+)?/)?[a-z0-9]+(?:(?:[._/]|__|-+)[a-z0-9]+)*)"
    r"(?::(?P<tag>\w[\w.-]{0,127}))?"
)


@dataclass(frozen=True)
class Pushed:
    reference: str
    digest: str
    referrers: tuple[str, ...] = ()
    """The digests of the SBOM's and the provenance's manifests."""


def references(name: str, archives: Sequence[Path]) -> dict[Path, str]:
    """Return each archive's image name. The default tag is the archive's file name."""
    if not archives:
        raise UsageError("The release has no image to push.", fix="Release with --format oci.")
    if not (parts := _NAME.fullmatch(name)):
        raise UsageError(f'"{name}" is no image name.', fix="Write it as HOST/REPOSITORY[:TAG].")
    if parts["tag"] and len(archives) > 1:
        raise UsageError(f"{len(archives)} images cannot share one tag.", fix="Leave the tag out.")
    return {path: f"{parts['repository']}:{parts['tag'] or path.stem}" for path in archives}


def push(archive: Path, reference: str, attached: Mapping[str, Path]) -> Pushed:
    """Load an archive into the engine and push it. The image stays in the engine."""
    repository, _, tag = reference.rpartition(":")
    otherwise = f"run `skopeo copy oci-archive:{archive} docker://{reference}`"
    with progress.step(f"Push {reference}"), engine(f"push {reference}", otherwise) as client:
        with archive.open("rb") as file:
            client.images.load(file)[0].tag(repository, tag)
        digest = None
        for event in client.images.push(repository, tag, stream=True, decode=True):
            if "error" in event:
                fix = "Check the registry's address, and `docker login`."
                raise MachineError(f"Cannot push {reference}: {event['error']}", fix=fix)
            if found := re.search(r"digest: (sha256:[0-9a-f]{64})", event.get("status", "")):
                digest = found[1]
    if digest is None:
        raise MachineError(f"Docker gave no digest for {reference}.")
    return Pushed(reference, digest, referrers.attach(reference, digest, attached))
