"""Images, from an archive or a Docker engine, as subjects."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocsmith import progress
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.keys import HashedPath
from rocsmith.errors import UsageError
from rocsmith.formats.archives import unpack_image_layer, unpack_tar
from rocsmith.formats.tree import Tree, lay
from rocsmith.hashing import sha256
from rocsmith.subjects.engine import engine, find_image
from rocsmith.subjects.subject import Subject

_NO_IMAGE = "plain"
_OF_A_TREE = re.compile(r"usr|opt|etc|s?bin|lib(64|exec)?|include|share")


@dataclass(frozen=True)
class ImageParts:
    """The files of an image archive that has been unpacked."""

    config: Path
    layers: Sequence[Path]
    tags: Sequence[str]
    variables: Sequence[str]


@dataclass(frozen=True)
class _EngineImage:
    name: str
    image: Any

    def key_material(self) -> object:
        return str(self.image.id)

    def save(self, archive: Path) -> None:
        with progress.step(f"Export {self.name}"), archive.open("wb") as file:
            file.writelines(self.image.save())


def from_archive(cache: ResultCache, archive: Path) -> Subject:
    return from_folder(str(archive), unpacked(cache, archive))


def unpacked(cache: ResultCache, archive: Path) -> Path:
    """Unpack the output of `docker save`, an OCI layout in a tar, or any other tar."""
    return cache.result("subjects", _unpack_archive, cache, HashedPath.of(archive))


def plain_files(folder: Path) -> Path | None:
    """Return the files of an unpacked archive, below any top folder. An image has none."""
    if not (folder / _NO_IMAGE).exists():
        return None
    top = folder / "root"
    while True:
        # macOS adds hidden files, and "rocm" may be a link beside "rocm-7.2".
        inside = [path for path in top.glob("[!.]*") if not path.is_symlink()]
        if len(inside) != 1 or not inside[0].is_dir() or _OF_A_TREE.fullmatch(inside[0].name):
            return top
        top = inside[0]


def from_docker(cache: ResultCache, name: str) -> Subject:
    """Open an image that the engine has already. Nothing is pulled."""
    with _in_engine(name) as image:
        return from_folder(name, cache.result("subjects", _export, cache, image))


def from_folder(name: str, folder: Path) -> Subject:
    """Open a folder that `unpack` has filled."""
    environment = json.loads((folder / "environment.json").read_text())
    return Subject(name, Tree(folder / "root"), environment=environment)


def saved(cache: ResultCache, name: str) -> tuple[Path, list[str]]:
    """Return a cached archive of an image of the engine, and its tags. The archive has none."""
    with _in_engine(name) as found:
        return cache.result("subjects", _save, found) / "image.tar", list(found.image.tags)


@contextmanager
def _in_engine(name: str) -> Iterator[_EngineImage]:
    with engine(f"get {name}", "name an archive from `docker save`") as client:
        if not (image := find_image(client, name)):
            raise UsageError(f'Docker has no image "{name}".', fix="Pull or build it first.")
        yield _EngineImage(name, image)


def _unpack_archive(folder: Path, cache: ResultCache, archive: HashedPath) -> None:
    unpack(cache, archive.path, str(archive.path), folder)


def _save(folder: Path, source: _EngineImage) -> None:
    source.save(folder / "image.tar")


def _export(folder: Path, cache: ResultCache, source: _EngineImage) -> None:
    with cache.scratch() as scratch:
        source.save(scratch / "image.tar")
        unpack(cache, scratch / "image.tar", source.name, folder)


def unpack(cache: ResultCache, archive: Path, name: str, folder: Path) -> None:
    """Unpack an image's layers into `folder`/root."""
    (root := folder / "root").mkdir()
    with progress.step(f"Unpack {name}"), cache.scratch() as scratch:
        unpack_tar(archive, scratch)
        if parts := parts_of(scratch, name):
            for layer in parts.layers:
                unpack_image_layer(layer, root)
        else:
            lay(scratch, root)
    note_environment(folder, parts)


def note_environment(folder: Path, parts: ImageParts | None) -> None:
    """Write the image's variables into the folder, for `from_folder`."""
    environment = dict(
        variable.partition("=")[::2] for variable in (parts.variables if parts else ())
    )
    environment.pop("HOME", None)  # Tests run with an empty one.
    (folder / "environment.json").write_text(json.dumps(environment))
    if not parts:
        (folder / _NO_IMAGE).touch()


def parts_of(folder: Path, name: str) -> ImageParts | None:
    """Read an unpacked archive. Return None if it is a plain root, and not an image."""
    layout = Tree(folder)
    if not (layout.exists("manifest.json") or layout.exists("index.json")):
        return None
    try:
        config, layers = _manifest(layout)
        variables = _variables(name, _json(layout, config))
        for layer in layers:
            _check_digest(name, layer, layout.host(layer))
        files = [layout.host(layer).resolve(strict=True) for layer in layers]
        return ImageParts(layout.host(config), files, _tags(layout), variables)
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise UsageError(f"{name} is not a whole image archive: {error!r}.") from None


def _tags(layout: Tree) -> list[str]:
    if layout.exists("manifest.json"):
        return list(map(str, _json(layout, "manifest.json")[0].get("RepoTags") or ()))
    notes = [entry.get("annotations") or {} for entry in _json(layout, "index.json")["manifests"]]
    keys = ("io.containerd.image.name", "org.opencontainers.image.ref.name")
    return [str(name) for note in notes if (name := note.get(keys[0]) or note.get(keys[1]))]


def _variables(name: str, config: Any) -> list[str]:
    if (architecture := config.get("architecture", "amd64")) != "amd64":
        raise UsageError(f"{name} is for {architecture}, and rocsmith checks only x86-64.")
    variables = (config.get("config") or {}).get("Env") or []
    if not (
        isinstance(variables, list) and all(isinstance(variable, str) for variable in variables)
    ):
        raise UsageError(f'The "Env" of {name} is not a list of NAME=VALUE.')
    return variables


def _check_digest(name: str, place: str, file: Path) -> None:
    if (named := re.search(r"sha256/([0-9a-f]{64})$", place)) and sha256(file) != named[1]:
        raise UsageError(f"The layer {place} of {name} does not match its digest.")


def _json(layout: Tree, path: str) -> Any:
    return json.loads(layout.host(path).read_bytes())


def _manifest(layout: Tree) -> tuple[str, list[str]]:
    """Return the paths of the image's configuration and layers."""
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
                entry
                for entry in entries
                if entry.get("platform", {}).get("architecture", "amd64") == "amd64"
            ]
            if not fitting:
                has = entries[0]["platform"]["architecture"]
                raise UsageError(f"The image is for {has}, and rocsmith checks only x86-64.")
            if (count := len({entry["digest"] for entry in fitting})) > 1:
                raise UsageError(f"The archive has {count} images.", fix="Save one at a time.")
            manifest = _json(layout, blob(fitting[0]))
    return blob(manifest["config"]), [blob(layer) for layer in manifest["layers"]]
