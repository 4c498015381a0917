"""Pushing image archives to a registry, with their referrers."""

import json
import re
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocsmith import progress
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import MachineError, UsageError
from rocsmith.packaging.images import referrers
from rocsmith.packaging.images.oras import RegistryError, RemoteRepository
from rocsmith.subjects.roots import Roots

_NAME = re.compile(
    r"(?P<repository>(?:[A-Za-z0-9.-]+(?::(?P<port>[0-9]+))?/)?"
    r"[a-z0-9]+(?:(?:[._/]|__|-+)[a-z0-9]+)*)"
    r"(?::(?P<tag>\w[\w.-]{0,127}))?"
)
_LAST_PORT = 65535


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
    parts = _NAME.fullmatch(name)
    if not parts or int(parts["port"] or 0) > _LAST_PORT:
        # A name with "@" may have a login before it, which must not reach a log.
        shown = re.sub(r"^.*@", "...@", name, flags=re.DOTALL)
        raise UsageError(f'"{shown}" is no image name.', fix="Write it as HOST/REPOSITORY[:TAG].")
    if parts["tag"] and len(archives) > 1:
        raise UsageError(f"{len(archives)} images cannot share one tag.", fix="Leave the tag out.")
    return {path: f"{parts['repository']}:{parts['tag'] or path.stem}" for path in archives}


def push(
    cache: ResultCache, roots: Roots, archive: Path, *, reference: str, attached: Mapping[str, Path]
) -> Pushed:
    """Push an archive's image unchanged. `attached` maps artifact types to the files to attach."""
    name, _, tag = reference.rpartition(":")
    repository = RemoteRepository.named(roots, name)
    image = _image_descriptor(archive)
    login = f"`docker login {repository.registry}`"
    with progress.step(f"Push {reference}"):
        try:
            repository.push_image(archive, digest=image["digest"], tag=tag)
        except RegistryError as error:
            raise MachineError(
                f"Cannot push {reference}. {error.message}",
                fix=f"Check the registry's address, and your login: {login}. "
                "Name the certificate of a private CA in SSL_CERT_FILE.",
            ) from None
        try:
            digests = tuple(
                referrers.attach(cache, repository, subject=image, artifact_type=kind, file=file)
                for kind, file in attached.items()
            )
        except RegistryError as error:
            raise MachineError(
                f"{reference} was pushed, but its SBOM and provenance were not. {error.message}",
                fix=f"Check {login}, and that the registry takes OCI artifacts.",
            ) from None
    return Pushed(reference, image["digest"], referrers=digests)


def _image_descriptor(archive: Path) -> dict[str, Any]:
    """Return the media type, digest and size of the image manifest in an OCI archive."""
    try:
        with tarfile.open(archive) as tar:
            index = tar.extractfile("index.json")
            entry = json.loads(index.read() if index else b"")["manifests"][0]
        return {key: entry[key] for key in ("mediaType", "digest", "size")}
    except (tarfile.TarError, ValueError, LookupError, TypeError):
        raise UsageError(f"{archive} is not an OCI image archive.") from None
