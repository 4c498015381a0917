"""One tar that is both an OCI image layout and a Docker archive, written with no daemon."""

import hashlib
import io
import json
import tarfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from rocsmith import progress
from rocsmith.cache import code_digest, digest, sha256
from rocsmith.formats.tree import share, walk
from rocsmith.lock.model import Lock
from rocsmith.roots.installed import base_archive, base_key
from rocsmith.roots.machine import Machine
from rocsmith.ship.bundle import Bundle
from rocsmith.spec.stack import Image

_MEDIA = "application/vnd.oci.image"
_COPY_BLOCK = 1 << 20


@dataclass(frozen=True)
class _Layer:
    name: str
    blob: Path
    """Named after its sha256."""
    diff_id: str


def write_image(
    machine: Machine, lock: Lock, image: Image, tag: str, bundles: Sequence[Bundle]
) -> Path:
    """The base root, then one layer for each bundle."""
    name = f"{image.repository.rpartition('/')[2]}-{tag}.tar"
    tools = (lock.root_digest("tools"), lock.epoch, code_digest("ship"))

    def layer(bundle: Bundle | None) -> _Layer:
        def write(tar: Path) -> None:
            if bundle:
                _write_layer(bundle.tree, tar, lock.epoch)
            else:
                share(base_archive(machine, lock), tar)

        key = digest(bundle.key if bundle else base_key(lock), tools)
        return _compressed(machine, lock, bundle.name if bundle else "base", key, write)

    def make(folder: Path) -> None:
        layers = machine.map(layer, [None, *bundles])
        with progress.step(f"Write {name}"):
            _write_archive(folder / name, image, f"{image.repository}:{tag}", layers, lock.epoch)

    key = digest([each.key for each in bundles], base_key(lock), image.model_dump(), tag, tools)
    return machine.cached("images", key, make) / name


def _compressed(
    machine: Machine, lock: Lock, name: str, key: str, write: Callable[[Path], None]
) -> _Layer:
    def make(folder: Path) -> None:
        sandbox = machine.sandbox(machine.root(lock, "tools")).bind(folder, "/out", writable=True)
        with progress.step(f"Compress the layer {name}"):
            write(folder / "layer.tar")
            (folder / "diff-id").write_text(sha256(folder / "layer.tar"))
            # The locked pigz, as the bytes that Python's zlib gives depend on the host.
            command = ["pigz", "--no-name", "--force", "--processes", "4", "/out/layer.tar"]
            sandbox.run(command).check(f"Compressing the layer {name}")
            (folder / "layer.tar.gz").rename(folder / f"{sha256(folder / 'layer.tar.gz')}.gz")

    folder = machine.cached("layers", key, make)
    return _Layer(name, next(folder.glob("*.gz")), (folder / "diff-id").read_text())


def _member(name: str, epoch: int, size: int = 0) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.mtime, member.size = epoch, size
    return member


def _add_file(tar: tarfile.TarFile, name: str, path: Path, epoch: int) -> None:
    member = _member(name, epoch, path.stat().st_size)
    member.mode = 0o755 if path.stat().st_mode & 0o100 else 0o644
    with path.open("rb") as file:
        tar.addfile(member, file)


def _new_tar(path: Path) -> tarfile.TarFile:
    return tarfile.TarFile(path, "w", format=tarfile.GNU_FORMAT, copybufsize=_COPY_BLOCK)


def _write_layer(tree: Path, path: Path, epoch: int) -> None:
    with _new_tar(path) as tar:
        for each in walk(tree):
            member = _member(str(each.relative_to(tree)), epoch)
            if each.is_symlink():
                member.type, member.mode = tarfile.SYMTYPE, 0o777
                member.linkname = str(each.readlink())
                tar.addfile(member)
            elif each.is_dir():
                member.type, member.mode = tarfile.DIRTYPE, 0o755
                tar.addfile(member)
            else:
                _add_file(tar, member.name, each, epoch)


def _write_archive(
    path: Path, image: Image, reference: str, layers: Sequence[_Layer], epoch: int
) -> None:
    with _new_tar(path) as tar:

        def add_json(name: str | None, value: object) -> tuple[str, int]:
            data = json.dumps(value, sort_keys=True, separators=(",", ":")).encode()
            hashed = hashlib.sha256(data).hexdigest()
            tar.addfile(_member(name or _blob(hashed), epoch, len(data)), io.BytesIO(data))
            return hashed, len(data)

        blobs = [(layer.blob.stem, layer.blob.stat().st_size) for layer in layers]
        config = add_json(None, _config(image, layers, epoch))
        manifest = {
            "schemaVersion": 2,
            "mediaType": f"{_MEDIA}.manifest.v1+json",
            "config": _descriptor("config.v1+json", *config),
            "layers": [_descriptor("layer.v1.tar+gzip", *blob) for blob in blobs],
        }
        names = {
            "io.containerd.image.name": reference,
            "org.opencontainers.image.ref.name": reference.rpartition(":")[2],
        }
        entry = {**_descriptor("manifest.v1+json", *add_json(None, manifest)), "annotations": names}
        index = {"schemaVersion": 2, "mediaType": f"{_MEDIA}.index.v1+json", "manifests": [entry]}
        add_json("index.json", index)
        add_json("oci-layout", {"imageLayoutVersion": "1.0.0"})
        for_docker = {"Config": _blob(config[0]), "Layers": [_blob(hashed) for hashed, _ in blobs]}
        add_json("manifest.json", [for_docker | {"RepoTags": [reference]}])
        for layer in layers:
            _add_file(tar, _blob(layer.blob.stem), layer.blob, epoch)


def _blob(hashed: str) -> str:
    return f"blobs/sha256/{hashed}"


def _descriptor(kind: str, hashed: str, size: int) -> dict[str, object]:
    return {"mediaType": f"{_MEDIA}.{kind}", "digest": f"sha256:{hashed}", "size": size}


def _config(image: Image, layers: Sequence[_Layer], epoch: int) -> Mapping[str, object]:
    created = f"{datetime.fromtimestamp(epoch, UTC):%FT%TZ}"
    return {
        "architecture": "amd64",
        "os": "linux",
        "created": created,
        "config": {
            "User": image.user,
            "Env": [f"{name}={value}" for name, value in image.environment.items()],
            "Cmd": image.command,
            "Labels": image.labels,
        },
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{each.diff_id}" for each in layers]},
        "history": [{"created": created, "created_by": f"rocsmith {each.name}"} for each in layers],
    }
