"""From an image's definition to its layers, and the image as a subject."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import PurePosixPath

from rocsmith.engine.cache import ResultCache
from rocsmith.formats.archives import unpack_tar
from rocsmith.formats.tree import Tree, lay, remove
from rocsmith.hashing import digest
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.bundle import Bundle
from rocsmith.packaging.images.dpkg_records import with_dpkg_records
from rocsmith.packaging.images.layers import file_layer, wheel_layer
from rocsmith.packaging.images.oci import ImagePlan
from rocsmith.packaging.images.system_layer import TOOLCHAIN, system_layer
from rocsmith.packaging.stack_packages import StackBundles
from rocsmith.release.request import ReleaseRequest
from rocsmith.slim.trees import Trimmer
from rocsmith.spec.stack import Image
from rocsmith.spec.targets import target_names
from rocsmith.subjects.installed import BaseRoot, base_archive, base_tree
from rocsmith.subjects.sandbox import PATH
from rocsmith.subjects.sandboxes import Sandboxes
from rocsmith.subjects.subject import Subject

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
    shared, own, packages, tag = [], [], [], version("rocsmith")
    labels = {
        "org.opencontainers.image.title": f"rocsmith {name}",
        "org.opencontainers.image.version": tag,
    }
    trim = bool(image.parts) and (image.trim or request.trim)
    names = sorted(target_names(request.targets))
    codes = sorted(target_names(stack.code_targets(request.targets)))
    if image.parts and packaged:
        shared = [*packaged.shared, *(packaged.development if "development" in image.parts else ())]
        targets = names if "target" in image.parts or trim else []
        of_targets = packaged.targets if "target" in image.parts else ()
        own = [bundle for bundle in of_targets if bundle.has_files]
        packages = [*shared, *of_targets]
        tag = _tag(spec.stack.name, targets) + "-trimmed" * trim
        labels |= {
            "org.opencontainers.image.version": f"{spec.release.version}-{spec.release.revision}",
            "org.opencontainers.image.description": spec.release.summary,
            "org.rocsmith.targets": ",".join(targets),
        }
    labels |= {"org.rocsmith.stack": spec.stack.name, "org.rocsmith.lock": stack.lock_sha256}
    environment = _environment(image, spec.release.prefix, shared, codes)
    changes = {"labels": labels | image.labels, "trim": trim, "environment": environment}
    base = BaseRoot.of(stack.lock, spec.image_root(name))
    root, tar = base_tree(cache, sandboxes, base), base_archive(cache, sandboxes, base)
    if image.python:
        shared.append(wheel_layer(cache, sandboxes.roots.store, stack, name))
    shared.append(system_layer(cache, sandboxes, stack, name, root, shared))
    if image.files or image.links or image.rocsmith:
        shared.append(file_layer(cache, root, stack, name))
    if trim:
        trimmer = Trimmer.of(cache, sandboxes, stack.project.targets, codes)
        trees, tar = [trimmer.tree(each.tree) for each in shared], trimmer.tar(tar)
        shared = [replace(b, tree=t) for b, t in zip(shared, trees, strict=True)]
    layers = [*shared, *own]
    if packages:
        layers[-1] = with_dpkg_records(cache, sandboxes, stack, root, packages, layers)
    return ImagePlan(name, image.model_copy(update=changes), tag, base, tar, layers)


def _environment(
    image: Image, prefix: str, bundles: Sequence[Bundle], targets: Sequence[str]
) -> dict[str, str]:
    """Add the stack's programs to the PATH, and have compilers default to the image's targets."""
    environment = dict(image.environment)
    programs = {name for each in bundles for name in Tree(each.tree).names(f"{prefix}/bin")}
    path = environment.get("PATH", f"/usr/local/sbin:/usr/local/bin:{PATH}")
    if programs - {"activate"} and f"{prefix}/bin" not in path.split(":"):
        environment["PATH"] = f"{prefix}/bin:{path}"
    if {"development", "target"} <= set(image.parts):
        usual = {"HCC_AMDGPU_TARGET": ",".join(targets), "CMAKE_TOOLCHAIN_FILE": TOOLCHAIN}
        environment = usual | environment
    return environment


def _tag(name: str, targets: list[str]) -> str:
    if len(targets) > _TARGETS_IN_A_TAG:
        targets = [f"{len(targets)}-targets", digest(targets)[:8]]
    return "-".join([name, *targets]).replace("+", "_")


@contextmanager
def as_subject(cache: ResultCache, sandboxes: Sandboxes, plan: ImagePlan) -> Iterator[Subject]:
    with cache.scratch() as root:
        if plan.image.trim:
            unpack_tar(plan.base_tar, root)
        else:
            lay(base_tree(cache, sandboxes, plan.base).top, root)
        # In a layer, unlike in a package, a link replaces a folder.
        for place in map(PurePosixPath, plan.image.links):
            remove(Tree(root).host(str(place.parent)) / place.name)
        for bundle in plan.bundles:
            lay(bundle.tree, root)
        environment = {k: v for k, v in plan.image.environment.items() if k != "HOME"}
        yield Subject(plan.name, Tree(root), (), environment)
