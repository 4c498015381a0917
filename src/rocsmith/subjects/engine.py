"""The Docker engine. Its SDK takes a while to import, and most commands do not need it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from rocsmith.errors import MachineError

if TYPE_CHECKING:
    from docker import DockerClient
    from docker.models.images import Image

_TIMEOUT_SECONDS = 600


@contextmanager
def engine(work: str, otherwise: str) -> Iterator["DockerClient"]:
    """Connect to the engine. An error says what `work` failed, and what to do `otherwise`."""
    import docker
    import requests

    try:
        with closing(docker.from_env(timeout=_TIMEOUT_SECONDS)) as client:
            yield client
    except (docker.errors.DockerException, requests.RequestException) as error:
        fix = f"Start a Docker engine, or {otherwise}."
        raise MachineError(f"Docker cannot {work}: {error}", fix=fix) from None


def find_image(client: "DockerClient", name: str) -> "Image | None":
    import docker

    try:
        return client.images.get(name)
    except (docker.errors.NotFound, docker.errors.NullResource):
        return None
