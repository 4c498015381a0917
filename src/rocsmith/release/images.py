"""From an image's definition to its layers, and the image as a subject."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import PurePosixPath

from rocsmith.cache.results import ResultCache
from rocsmith.formats.tree import Tree, lay, remove
from rocsmith.hashing import digest
from rocsmith.lock.stack import LockedStack
from rocsmith.release.bundles import StackBundles
from rocsmith.release.image_layers import file_layer, wheel_layer
from rocsmith.release.request import ReleaseRequest
from rocsmith.roots.installed import BaseRoot, base_tree
from rocsmith.roots.sandboxes import Sandboxes
from rocsmith.roots.subject import Subject
from rocsmith.ship.oci import ImagePlan
from rocsmith.slim.trees import slimmed_tree
from rocsmith.spec.targets import target_names

_TARGETS_IN_A_TAG = 4


def plan_image(
    cache: ResultCache,
    sandboxes: Sandboxes,
    stack: LockedStack,
    packaged: StackBundles | None,
    request: ReleaseRequest,
    name: str,
) -> ImagePlan:
    """The targets' layers come last, so that images for different targets share the others."""
    image, spec = stack.spec.images[name], stack.spec
    shared, own, tag = [], [], version("rocsmith")
    labels = {
        "org.opencontainers.image.title": f"rocsmith {name}",
        "org.opencontainers.image.version": tag,
    }
    trim = bool(image.parts) and (image.trim or request.trim)
    if image.parts and packaged:
        shared = [packaged.common, *(packaged.development if "development" in image.parts else ())]
        targets = sorted(target_names(request.targets)) if "target" in image.parts or trim else []
        own = list(packaged.targets) if "target" in image.parts else []
        tag = _tag(spec.stack.name, targets) + "-trimmed" * trim
        labels |= {
            "org.opencontainers.image.version": f"{spec.release.version}-{spec.release.revision}",
            "org.opencontainers.image.description": spec.release.summary,
            "org.rocsmith.targets": ",".join(targets),
        }
    labels |= {"org.rocsmith.stack": spec.stack.name, "org.rocsmith.lock": stack.lock_sha256}
    image = image.model_copy(update={"labels": labels | image.labels, "trim": trim})
    base = BaseRoot.of(stack.lock, spec.image_root(name))
    if image.python:
        shared.append(wheel_layer(cache, sandboxes.roots.store, stack, name))
    if image.files or image.links or image.rocsmith:
        shared.append(file_layer(cache, base_tree(cache, sandboxes, base), stack, name))
    if trim:
        where = (stack.project.targets, request.targets)
        trees = (slimmed_tree(cache, sandboxes, each.tree, *where) for each in shared)
        shared = [replace(b, tree=t, key=t.name) for b, t in zip(shared, trees, strict=True)]
    return ImagePlan(name, image, tag, base, [*shared, *own])


def _tag(name: str, targets: list[str]) -> str:
    if len(targets) > _TARGETS_IN_A_TAG:
        targets = [f"{len(targets)}-targets", digest(targets)[:8]]
    return "-".join([name, *targets]).replace("+", "_")


@contextmanager
def as_subject(cache: ResultCache, sandboxes: Sandboxes, plan: ImagePlan) -> Iterator[Subject]:
    with cache.scratch() as root:
        lay(base_tree(cache, sandboxes, plan.base).top, root)
        # In a layer, unlike in a package, a link replaces a folder.
        for place in map(PurePosixPath, plan.image.links):
            remove(Tree(root).host(str(place.parent)) / place.name)
        for bundle in plan.bundles:
            lay(bundle.tree, root)
        environment = {k: v for k, v in plan.image.environment.items() if k != "HOME"}
        yield Subject(plan.name, Tree(root), (), environment)
