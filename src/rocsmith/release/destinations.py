"""`publish`: a release to its repositories, its registry and its Conan remote."""

from dataclasses import dataclass
from pathlib import Path

from rocsmith.packaging.images import referrers, registry
from rocsmith.packaging.images.registry import Pushed
from rocsmith.release import manifest
from rocsmith.release.conan_packages import ConanPackage, publish_to_conan
from rocsmith.release.publishing import Repository, publish_packages
from rocsmith.services import Services


@dataclass(frozen=True)
class Publication:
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
    """With no destination, the packages go into repositories in the release's own folder."""
    listed = manifest.read_sound(release)
    archives = [release / file.path for file in listed.artifacts if file.format == "oci"]
    names = registry.references(push, archives) if push is not None else {}
    uploaded = [] if conan is None else publish_to_conan(services, release, listed, conan)
    repositories = []
    if repo or sign or (push is None and conan is None):
        repositories = publish_packages(
            services.cache, services.sandboxes, release, listed, repo or release / "repo", sign
        )
    kinds = referrers.ARTIFACT_TYPES
    attached = {kinds[a.format]: release / a.path for a in listed.artifacts if a.format in kinds}
    pushed = [registry.push(archive, name, attached) for archive, name in names.items()]
    return Publication(tuple(repositories), tuple(pushed), tuple(uploaded))
