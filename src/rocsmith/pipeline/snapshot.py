"""The part of a project that a release was made from, as one tar that is a project itself."""

import json
from pathlib import Path

from rocsmith.build.inputs import Inputs
from rocsmith.cache import code_digest, digest
from rocsmith.formats.tars import Tar
from rocsmith.lock.model import lock_name
from rocsmith.spec.document import Model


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
    texts = {path: _text(model) for path, model in models.items()}
    texts[lock_name(name)] = inputs.lock.text()
    texts[lock_name("toolbox")] = inputs.machine.toolbox.text()
    file = f"rocsmith-{name}.recipes.tar"

    def make(folder: Path) -> None:
        with (folder / file).open("wb") as opened, Tar(opened, inputs.lock.epoch) as tar:
            for path, text in sorted(texts.items()):
                tar.data(path, text.encode())
            for path in (each for each in inputs.lock.files if each not in texts):
                tar.data(path, project.path(path).read_bytes())

    key = digest(texts, code_digest("pipeline/snapshot.py"))
    return inputs.machine.cached("texts", key, make) / file


def _text(model: Model) -> str:
    """JSON, which is YAML too."""
    data = {"format": 1} | model.model_dump(mode="json", exclude_unset=True)
    return json.dumps(data, indent=1, ensure_ascii=False) + "\n"
