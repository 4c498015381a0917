"""The artifacts that describe a release. None holds a clock's time or a path of this machine."""

import json
from collections.abc import Callable, Iterator, Sequence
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
    plain = described(inputs, order)

    def add(kind: str, path: Path) -> Made:
        listed.append(Made.of(machine, kind, path))
        return listed[-1]

    def hashes() -> dict[str, str]:
        return {each.artifact.path: each.artifact.sha256 for each in listed}

    def as_json(file: str, value: Callable[[], object]) -> Path:
        def make(folder: Path) -> None:
            text = json.dumps(value(), indent=1, ensure_ascii=False)
            (folder / file).write_text(f"{text}\n", encoding="utf-8")

        # The hashes cover the recipes and both locks, which are in the snapshot.
        return machine.cached("texts", digest(file, hashes(), plain.text()), make) / file

    def bill() -> object:
        return sbom.document(name, inputs.spec.release, inventory.take(inputs, packaged, pictures))

    def statement() -> object:
        asked = plain.model_dump(mode="json", exclude={"format", "rocsmith", "epoch", "artifacts"})
        return provenance.statement(hashes(), asked, plain.rocsmith, (inputs.lock, machine.toolbox))

    yield add("recipes", write_snapshot(inputs))
    yield add("sbom", as_json(f"{name}.cdx.json", bill))
    yield add("provenance", as_json(f"{name}.intoto.json", statement))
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
