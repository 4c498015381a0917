"""The part of a project that a release was made from, as one tar that is a project itself."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rocsmith.build.inputs import Inputs
from rocsmith.cache import code_digest, digest
from rocsmith.errors import UsageError
from rocsmith.formats.archives import unpack_tar
from rocsmith.formats.tars import Tar
from rocsmith.lock import model
from rocsmith.lock.model import lock_name
from rocsmith.pipeline.manifest import Manifest
from rocsmith.pipeline.order import Order
from rocsmith.pipeline.result import Artifact
from rocsmith.roots.machine import Machine
from rocsmith.spec.document import Model
from rocsmith.spec.project import Project


def write_snapshot(inputs: Inputs) -> Path:
    """The YAML is written from its values, so that a comment changes no artifact."""
    spec, project, name = inputs.spec, inputs.project, inputs.spec.stack.name
    models: dict[str, Model] = {f"recipes/stacks/{name}.yaml": spec.stack}
    models |= {f"recipes/{each}/recipe.yaml": recipe for each, recipe in spec.recipes.items()}
    models |= {f"containers/{each}.yaml": image for each, image in spec.images.items()}
    models["kernels/targets.yaml"] = project.targets
    models |= {
        f"kernels/workloads/{n}.yaml": each.value for n, each in project.workload_lists.items()
    }
    texts = {path: _text(each) for path, each in models.items()}
    locks = {lock_name(name): inputs.lock, lock_name("toolbox"): inputs.machine.toolbox}
    file = f"rocsmith-{name}.recipes.tar"

    def make(folder: Path) -> None:
        texts.update({path: lock.text() for path, lock in locks.items()})
        with (folder / file).open("wb") as opened, Tar(opened, inputs.lock.epoch) as tar:
            for path, text in sorted(texts.items()):
                tar.data(path, text.encode())
            for path in (each for each in inputs.lock.files if each not in texts):
                tar.data(path, project.path(path).read_bytes())

    key = digest(
        texts,
        [lock.model_dump_json() for lock in locks.values()],
        code_digest("pipeline/snapshot.py"),
    )
    return inputs.machine.cached("texts", key, make) / file


def snapshot_in(folder: Path, listed: Manifest) -> Artifact:
    if found := next((each for each in listed.artifacts if each.format == "recipes"), None):
        return found
    raise UsageError(f"The release in {folder} does not carry its recipes.", fix="Release again.")


@contextmanager
def revived(machine: Machine, snapshot: Path, listed: Manifest) -> Iterator[tuple[Inputs, Order]]:
    """What a release was made from and was asked for."""
    with machine.scratch() as folder:
        unpack_tar(snapshot, folder)
        toolbox = model.read(folder / lock_name("toolbox")).with_roots_of(machine.toolbox)
        inputs = Inputs.of(replace(machine, toolbox=toolbox), Project(folder), listed.stack)
        order = Order.parse(inputs, ",".join(listed.targets), formats=",".join(listed.formats))
        yield (
            inputs,
            replace(order, workloads=listed.workloads, images=listed.images, trim=listed.trim),
        )


def _text(value: Model) -> str:
    """JSON, which is YAML too."""
    data = {"format": 1} | value.model_dump(mode="json", exclude_unset=True)
    return json.dumps(data, indent=1, ensure_ascii=False) + "\n"
