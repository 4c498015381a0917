"""The part of a project that a release was made from, as one tar that is a project itself."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rocsmith.build.sources import copy_tree
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.keys import HashedPath
from rocsmith.errors import UsageError
from rocsmith.formats.archives import unpack_tar
from rocsmith.formats.tars import Tar
from rocsmith.lock import model
from rocsmith.lock.model import Lock, lock_name
from rocsmith.lock.stack import LockedStack
from rocsmith.release.manifest import Manifest
from rocsmith.release.request import ReleaseRequest
from rocsmith.results.sections import Artifact
from rocsmith.services import Services
from rocsmith.spec.document import Model
from rocsmith.spec.project import Project
from rocsmith.spec.working_tree import RECORDED


def with_frozen_trees(cache: ResultCache, stack: LockedStack) -> LockedStack:
    """Copy the working trees into the cache, so that an edit during a release changes nothing."""
    trees = {
        name: replace(tree, top=cache.result("trees", copy_tree, tree, stack.lock.epoch))
        for name, tree in stack.spec.trees.items()
    }
    return replace(stack, spec=replace(stack.spec, trees=trees))


def write_snapshot(cache: ResultCache, stack: LockedStack, toolbox: Lock) -> Path:
    """Return a tar of the stack's recipes, files and locks.

    The YAML is written from its values, so that a comment changes no artifact.
    """
    spec, project, name = stack.spec, stack.project, stack.name
    alone = spec.stack.model_copy(update={"based_on": None}) if spec.stack.based_on else spec.stack
    models: dict[str, Model] = {f"recipes/stacks/{name}.yaml": alone}
    models |= {f"recipes/{key}/recipe.yaml": recipe for key, recipe in spec.recipes.items()}
    models |= {f"containers/{key}.yaml": image for key, image in spec.images.items()}
    models["kernels/targets.yaml"] = project.targets
    models |= {
        f"kernels/workloads/{key}.yaml": listed.value
        for key, listed in project.workload_lists.items()
    }
    texts = {path: _text(value) for path, value in models.items()}
    for key, tree in spec.trees.items():
        texts[f"{RECORDED}/{key}.json"] = json.dumps(tree.history)
    locks = {lock_name(name): stack.lock, lock_name("toolbox"): toolbox}
    others = (path for path in stack.lock.files if path not in texts)
    files = {path: HashedPath(project.path(path), stack.lock.files[path]) for path in others}
    file = f"rocsmith-{name}.recipes.tar"
    folder = cache.result(
        "texts",
        _write_tar,
        name=file,
        epoch=stack.lock.epoch,
        texts=texts,
        locks=locks,
        files=files,
        trees={key: tree.top for key, tree in with_frozen_trees(cache, stack).spec.trees.items()},
    )
    return folder / file


def _write_tar(
    folder: Path,
    name: str,
    epoch: int,
    texts: Mapping[str, str],
    locks: Mapping[str, Lock],
    files: Mapping[str, HashedPath],
    trees: Mapping[str, Path],
) -> None:
    texts = {**texts, **{path: lock.text() for path, lock in locks.items()}}
    with (folder / name).open("wb") as opened, Tar(opened, epoch) as tar:
        for path, text in sorted(texts.items()):
            tar.data(path, text.encode())
        for path, file in files.items():
            tar.data(path, file.path.read_bytes())
        for recipe, tree in trees.items():
            tar.tree(tree, f"{RECORDED}/{recipe}")


def snapshot_in(folder: Path, listed: Manifest) -> Artifact:
    if found := next((file for file in listed.artifacts if file.format == "recipes"), None):
        return found
    raise UsageError(f"The release in {folder} does not carry its recipes.", fix="Release again.")


@contextmanager
def restored(
    services: Services, snapshot: Path, listed: Manifest
) -> Iterator[tuple[Services, LockedStack, ReleaseRequest]]:
    """Yield the toolbox, the stack and the request that a release was made from."""
    with services.cache.scratch() as folder:
        unpack_tar(snapshot, folder)
        toolbox = model.read(folder / lock_name("toolbox")).with_roots_of(services.toolbox)
        stack = LockedStack.of(Project(folder), listed.stack)
        targets = stack.project.targets.choice(",".join(listed.targets))
        request = ReleaseRequest.of(stack, targets, formats=listed.formats)
        request = replace(
            request, workloads=listed.workloads, images=listed.images, trim=listed.trim
        )
        yield replace(services, toolbox=toolbox), stack, request


def _text(value: Model) -> str:
    """Return a model as JSON, which is valid YAML too."""
    data = {"format": 1} | value.model_dump(mode="json", exclude_unset=True)
    return json.dumps(data, indent=1, ensure_ascii=False) + "\n"
