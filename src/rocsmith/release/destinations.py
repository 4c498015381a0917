"""The `publish` command: sending a release to package repositories, a registry or Conan."""

from dataclasses import dataclass
from pathlib import Path

from rocsmith.packaging.images import registry
from rocsmith.packaging.images.referrers import ARTIFACT_TYPES
from rocsmith.packaging.images.registry import Pushed
from rocsmith.release import manifest
from rocsmith.release.conan_packages import ConanPackage, publish_to_conan
from rocsmith.release.publishing import Repository, publish_packages
from rocsmith.services import Services


@dataclass(frozen=True)
class Publication:
    """What `publish` has put at each destination."""

    repositories: tuple[Repository, ...]
    images: tuple[Pushed, ...]
    conan: tuple[ConanPackage, ...]


def publish(
    services: Services,
    release: Path,
    *,
    repo: Path | None,
    sign: str | None,
    push: str | None,
    conan: str | None,
) -> Publication:
    """Send a release to each destination that is given.

    With none, the packages go into repositories in the release's own folder.
    """
    listed = manifest.read_sound(release)
    archives = [release / file.path for file in listed.artifacts if file.format == "oci"]
    references = {} if push is None else registry.references(push, archives)
    uploaded = [] if conan is None else publish_to_conan(services, release, listed, conan)
    repositories = []
    if repo or sign or (push is None and conan is None):
        repositories = publish_packages(
            services.cache,
            services.sandboxes,
            release=release,
            manifest=listed,
            repo=repo or release / "repo",
            key=sign,
        )
    attached = {
        ARTIFACT_TYPES[file.format]: release / file.path
        for file in listed.artifacts
        if file.format in ARTIFACT_TYPES
    }
    pushed = [
        registry.push(
            services.cache, services.roots, archive, reference=reference, attached=attached
        )
        for archive, reference in references.items()
    ]
    return Publication(
        repositories=tuple(repositories), images=tuple(pushed), conan=tuple(uploaded)
    )
