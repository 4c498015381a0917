"""The artifacts that describe a release. None holds a clock's time or a path of this machine."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from rocsmith.build.inputs import Inputs
from rocsmith.cache import digest
from rocsmith.pipeline import inventory, manifest
from rocsmith.pipeline.bundles import common_name
from rocsmith.pipeline.delivery import Made
from rocsmith.pipeline.order import Order
from rocsmith.pipeline.result import Artifact
from rocsmith.pipeline.snapshot import write_snapshot
from rocsmith.pipeline.stack import Packaged
from rocsmith.ship import provenance, sbom
from rocsmith.ship.oci import Picture

SUMS = "SHA256SUMS"


def records(
    inputs: Inputs,
    order: Order,
    packaged: Packaged | None,
    pictures: Sequence[Picture],
    files: Sequence[Made],
) -> Iterator[Made]:
    """Each covers those before it."""
    machine, name, listed = inputs.machine, common_name(inputs), list(files)

    def add(kind: str, path: Path) -> Made:
        listed.append(Made.of(machine, kind, path))
        return listed[-1]

    def hashes() -> dict[str, str]:
        return {each.artifact.path: each.artifact.sha256 for each in listed}

    def write_sbom(folder: Path) -> None:
        items = inventory.take(inputs, packaged, pictures)
        bill = sbom.document(name, inputs.spec.release, items)
        (folder / f"{name}.cdx.json").write_text(_json(bill), encoding="utf-8")

    yield add("recipes", write_snapshot(inputs))
    key = digest(hashes(), manifest.builder())
    yield add("sbom", machine.cached("texts", key, write_sbom) / f"{name}.cdx.json")

    plain = described(inputs, order)
    asked = plain.model_dump(mode="json", exclude={"format", "rocsmith", "epoch", "artifacts"})
    statement = provenance.statement(
        hashes(), asked, plain.rocsmith, (inputs.lock, machine.toolbox)
    )
    yield add("provenance", machine.cached_text(f"{name}.intoto.json", _json(statement)))
    sums = "".join(f"{hashed}  {path}\n" for path, hashed in sorted(hashes().items()))
    yield add("checksums", machine.cached_text(SUMS, sums))
    whole = described(inputs, order, [each.artifact for each in listed])
    yield add("manifest", machine.cached_text(manifest.NAME, whole.text()))


def described(
    inputs: Inputs, order: Order, artifacts: Sequence[Artifact] = ()
) -> manifest.Manifest:
    return manifest.Manifest(
        rocsmith=manifest.builder(),
        stack=inputs.spec.stack.name,
        lock=inputs.lock_sha256,
        epoch=inputs.lock.epoch,
        targets=tuple(sorted(map(str, order.targets))),
        workloads=order.workloads,
        formats=order.formats,
        images=order.images,
        trim=order.trim,
        artifacts=tuple(artifacts),
    )


def _json(value: object) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False) + "\n"
