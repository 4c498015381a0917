"""Images, from an archive or a Docker engine, as subjects."""

import json
from pathlib import Path
from typing import Any

from rocsmith import progress
from rocsmith.cache import code_digest, digest, sha256
from rocsmith.errors import UsageError
from rocsmith.formats.archives import unpack_image_layer, unpack_tar
from rocsmith.formats.tree import Tree, lay
from rocsmith.roots.engine import engine, find_image
from rocsmith.roots.machine import Machine
from rocsmith.roots.subject import Subject


def from_archive(machine: Machine, archive: Path) -> Subject:
    """From `docker save`, an OCI layout in a tar, or a tar of a root."""

    def make(folder: Path) -> None:
        unpack(machine, archive, str(archive), folder)

    return _subject(str(archive), machine.cached("subjects", _key(sha256(archive)), make))


def from_docker(machine: Machine, name: str) -> Subject:
    """An image that the engine has already. Nothing is pulled."""
    with engine(f"get {name}", "name an archive from `docker save`") as client:
        if not (image := find_image(client, name)):
            raise UsageError(f'Docker has no image "{name}".', fix="Pull or build it first.")

        def make(folder: Path) -> None:
            with machine.scratch() as scratch:
                with progress.step(f"Export {name}"), (scratch / "image.tar").open("wb") as file:
                    file.writelines(image.save())
                unpack(machine, scratch / "image.tar", name, folder)

        return _subject(name, machine.cached("subjects", _key(str(image.id)), make))


def _subject(name: str, folder: Path) -> Subject:
    environment = json.loads((folder / "environment.json").read_text())
    return Subject(name, Tree(folder / "root"), environment=environment)


def _key(content: str) -> str:
    return digest(content, code_digest("roots/images.py", "formats/archives.py"))


def unpack(machine: Machine, archive: Path, name: str, folder: Path) -> None:
    """Into `folder`/root."""
    (root := folder / "root").mkdir()
    variables: list[str] = []
    with progress.step(f"Unpack {name}"), machine.scratch() as scratch:
        unpack_tar(archive, scratch)
        layout = Tree(scratch)
        if layout.exists("manifest.json") or layout.exists("index.json"):
            try:
                config, layers = _manifest(layout)
                variables = (_json(layout, config).get("config") or {}).get("Env") or []
                for layer in layers:
                    unpack_image_layer(layout.host(layer), root)
            except (FileNotFoundError, ValueError, LookupError, TypeError) as error:
                raise UsageError(f"{name} is not a whole image archive: {error!r}.") from None
        else:
            lay(scratch, root)
    environment = dict(variable.partition("=")[::2] for variable in variables)
    environment.pop("HOME", None)  # Tests run with an empty one.
    (folder / "environment.json").write_text(json.dumps(environment))


def _json(layout: Tree, path: str) -> Any:
    return json.loads(layout.host(path).read_bytes())


def _manifest(layout: Tree) -> tuple[str, list[str]]:
    """The paths of the configuration and the layers."""
    if layout.exists("manifest.json"):
        images = _json(layout, "manifest.json")
        if len(images) != 1:
            raise UsageError(f"The archive has {len(images)} images.", fix="Save one at a time.")
        return images[0]["Config"], images[0]["Layers"]

    def blob(descriptor: dict[str, Any]) -> str:
        return f"blobs/{descriptor['digest'].replace(':', '/')}"

    manifest = _json(layout, "index.json")
    for _ in range(2):  # An index may lead to another, which has the platforms.
        if entries := manifest.get("manifests"):
            fitting = [
                e for e in entries if e.get("platform", {}).get("architecture", "amd64") == "amd64"
            ]
            manifest = _json(layout, blob(fitting[0]))
    return blob(manifest["config"]), [blob(layer) for layer in manifest["layers"]]
