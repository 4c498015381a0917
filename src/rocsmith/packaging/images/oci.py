"""One tar that is both an OCI image layout and a Docker archive, written with no daemon."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from rocsmith import progress
from rocsmith.compression import suffix_of
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tars import Tar, write_tar
from rocsmith.formats.tree import share
from rocsmith.hashing import sha256
from rocsmith.lock.model import Package
from rocsmith.spec.stack import Image
from rocsmith.subjects.installed import BaseRoot
from rocsmith.subjects.sandboxes import Sandboxes

_MEDIA = "application/vnd.oci.image"
_LAYER_TYPES = {"": "layer.v1.tar", ".gz": "layer.v1.tar+gzip", ".zst": "layer.v1.tar+zstd"}


@dataclass(frozen=True)
class Layer:
    name: str
    tree: Path
    """The layer's files, from "/"."""


@dataclass(frozen=True, kw_only=True)
class ImagePlan:
    """An image, before it is written."""

    name: str
    """The name of the image's file in containers/."""
    image: Image
    tag: str
    base: BaseRoot
    base_tar: Path
    """The first layer: `base`, trimmed if the image is."""
    layers: Sequence[Layer]
    """Those above the first."""

    @property
    def file(self) -> str:
        return f"{self.image.repository.rpartition('/')[2]}-{self.tag}.tar"


@dataclass(frozen=True)
class _Blob:
    name: str
    blob: Path
    """The compressed layer, named after its sha256."""
    diff_id: str


def write_image(cache: ResultCache, sandboxes: Sandboxes, plan: ImagePlan) -> Path:
    return cache.result("images", _write, cache, sandboxes.using(), plan) / plan.file


def _write(folder: Path, cache: ResultCache, sandboxes: Sandboxes, plan: ImagePlan) -> None:
    base = plan.base

    def compressed(layer: tuple[str, Path]) -> _Blob:
        name, content = layer
        made = cache.result(
            "layers",
            _compress,
            sandboxes=sandboxes,
            tools=base.tools,
            epoch=base.epoch,
            name=name,
            content=content,
        )
        return _Blob(name, next(made.glob("*.gz")), (made / "diff-id").read_text())

    contents = [(base.name, plan.base_tar), *((layer.name, layer.tree) for layer in plan.layers)]
    layers = sandboxes.pool.map(compressed, contents)
    with (
        progress.step(f"Write {plan.file}"),
        (folder / plan.file).open("wb") as file,
        Tar(file, base.epoch) as tar,
    ):
        write_archive(
            tar,
            configuration=_json(_config(plan.image, layers, base.epoch)),
            references=[f"{plan.image.repository}:{plan.tag}"],
            layers=[(layer.blob.stem, layer.blob) for layer in layers],
        )


def _compress(
    folder: Path,
    sandboxes: Sandboxes,
    tools: Sequence[Package],
    epoch: int,
    name: str,
    content: Path,
) -> None:
    """Write a tree or a tar as SHA256.gz, and the hash of the uncompressed tar as diff-id."""
    sandbox = sandboxes.tools(tools).bind(folder, "/out", writable=True)
    with progress.step(f"Compress the layer {name}"):
        if content.is_dir():
            write_tar(content, folder / "layer.tar", epoch)
        else:
            share(content, folder / "layer.tar")
        (folder / "diff-id").write_text(sha256(folder / "layer.tar"))
        # Python's zlib gives other bytes on other hosts, so the locked pigz does this.
        command = ["pigz", "--no-name", "--force", "--processes", "4", "/out/layer.tar"]
        sandbox.run(command).check(f"Compressing the layer {name}")
        (folder / "layer.tar.gz").rename(folder / f"{sha256(folder / 'layer.tar.gz')}.gz")


def write_archive(
    tar: Tar, configuration: bytes, references: Sequence[str], layers: Sequence[tuple[str, Path]]
) -> None:
    """Write an image into a tar.

    `layers` holds (sha256, path) pairs. A reference is REPOSITORY:TAG, or a tag alone.
    """

    def add(name: str | None, data: bytes) -> tuple[str, int]:
        hashed = hashlib.sha256(data).hexdigest()
        tar.data(name or _blob(hashed), data)
        return hashed, len(data)

    config = add(None, configuration)
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{_MEDIA}.manifest.v1+json",
        "config": _descriptor("config.v1+json", *config),
        "layers": [
            _descriptor(_layer_type(file), hashed, file.stat().st_size) for hashed, file in layers
        ],
    }
    entry = _descriptor("manifest.v1+json", *add(None, _json(manifest)))
    entries = [entry | {"annotations": _names(reference)} for reference in references] or [entry]
    index = {"schemaVersion": 2, "mediaType": f"{_MEDIA}.index.v1+json", "manifests": entries}
    add("index.json", _json(index))
    add("oci-layout", _json({"imageLayoutVersion": "1.0.0"}))
    for_docker = {"Config": _blob(config[0]), "Layers": [_blob(hashed) for hashed, _ in layers]}
    tags = [reference for reference in references if ":" in reference]
    add("manifest.json", _json([for_docker | {"RepoTags": tags}]))
    for hashed, file in dict(layers).items():
        tar.file(_blob(hashed), file)


def _json(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def _names(reference: str) -> dict[str, str]:
    name = {"io.containerd.image.name": full_name(reference)} if ":" in reference else {}
    return name | {"org.opencontainers.image.ref.name": reference.rpartition(":")[2]}


def full_name(reference: str) -> str:
    """Return an image's name with its registry. containerd finds an image by no other name."""
    first, slash, rest = reference.partition("/")
    if slash and first in {"docker.io", "index.docker.io"}:
        reference = rest
        first, slash, _ = reference.partition("/")
    elif slash and (first == "localhost" or "." in first or ":" in first):
        return reference
    return f"docker.io/{reference}" if slash else f"docker.io/library/{reference}"


def _layer_type(file: Path) -> str:
    return _LAYER_TYPES.get(suffix_of(file), _LAYER_TYPES[""])


def _blob(hashed: str) -> str:
    return f"blobs/sha256/{hashed}"


def _descriptor(kind: str, hashed: str, size: int) -> dict[str, object]:
    return {"mediaType": f"{_MEDIA}.{kind}", "digest": f"sha256:{hashed}", "size": size}


def _config(image: Image, layers: Sequence[_Blob], epoch: int) -> Mapping[str, object]:
    created = f"{datetime.fromtimestamp(epoch, UTC):%FT%TZ}"
    return {
        "architecture": "amd64",
        "os": "linux",
        "created": created,
        "config": {
            "User": image.user,
            "Env": [f"{name}={value}" for name, value in image.environment.items()],
            "Cmd": image.command,
            "Labels": {"org.opencontainers.image.created": created, **image.labels},
        },
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{layer.diff_id}" for layer in layers]},
        "history": [
            {"created": created, "created_by": f"rocsmith {layer.name}"} for layer in layers
        ],
    }
