"""Attaching files, such as the SBOM, to a pushed image as OCI referrers."""

import json
from collections.abc import Mapping
from pathlib import Path

from rocsmith.engine.cache import ResultCache
from rocsmith.hashing import sha256
from rocsmith.packaging.images.oras import RemoteRepository

ARTIFACT_TYPES = {
    "sbom": "application/vnd.cyclonedx+json",
    "provenance": "application/vnd.in-toto+json",
}
"""The OCI artifact type of each format that is attached."""
_MANIFEST = "application/vnd.oci.image.manifest.v1+json"
_EMPTY = "application/vnd.oci.empty.v1+json"


def attach(
    cache: ResultCache,
    repository: RemoteRepository,
    *,
    subject: Mapping[str, object],
    artifact_type: str,
    file: Path,
) -> str:
    """Attach a file to the image that `subject` describes, and return the referrer's digest.

    `oras attach` would put a date into the manifest. This one depends on the image and the file
    alone, so pushing a release again adds no second referrer.
    """
    with cache.scratch() as folder:
        config = folder / "config.json"
        config.write_text("{}")
        title = {"annotations": {"org.opencontainers.image.title": file.name}}
        content = {
            "schemaVersion": 2,
            "mediaType": _MANIFEST,
            "artifactType": artifact_type,
            "config": _descriptor(_EMPTY, config),
            "layers": [_descriptor(artifact_type, file) | title],
            "subject": subject,
        }
        manifest = folder / "manifest.json"
        manifest.write_text(json.dumps(content))
        repository.push_blob(config)
        repository.push_blob(file)
        repository.push_manifest(manifest)
        return f"sha256:{sha256(manifest)}"


def _descriptor(media_type: str, file: Path) -> dict[str, object]:
    digest = f"sha256:{sha256(file)}"
    return {"mediaType": media_type, "digest": digest, "size": file.stat().st_size}
