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
from rocsmith.packaging.images.oci import ImagePlan, Layer
from rocsmith.packaging.images.system_layer import TOOLCHAIN, system_layer
from rocsmith.packaging.python_packages import python_recipes
from rocsmith.packaging.stack_packages import StackBundles, stack_metadata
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
    """Return the layers, the tag and the settings of one of the stack's images.

    The targets' layers come last, so that images for different targets share the others.
    """
    image, spec = stack.spec.images[name], stack.spec
    trim = bool(image.parts) and (image.trim or request.trim)
    codes = sorted(target_names(stack.code_targets(request.targets)))
    shared: list[Bundle] = []
    of_targets: list[Bundle] = []
    tag = version("rocsmith")
    labels = {
        "org.opencontainers.image.title": f"rocsmith {name}",
        "org.opencontainers.image.version": tag,
    }
    if image.parts and packaged:
        shared += packaged.shared
        if "development" in image.parts:
            shared += packaged.development
        if "target" in image.parts:
            of_targets += packaged.targets
        targets = sorted(target_names(request.targets)) if "target" in image.parts or trim else []
        tag = _tag(spec.stack.name, targets, trimmed=trim)
        main = next((bundle for bundle in shared if bundle.is_added), None)
        own = main.metadata if main else stack_metadata(stack)
        labels |= {
            "org.opencontainers.image.version": own.full_version,
            "org.opencontainers.image.description": main.summary if main else spec.release.summary,
            "org.rocsmith.targets": ",".join(targets),
        }
    labels |= {"org.rocsmith.stack": spec.stack.name, "org.rocsmith.lock": stack.lock_sha256}
    environment = _environment(image, spec.release.prefix, shared, codes)
    if image.parts and python_recipes(spec):
        # Debian's pip refuses to install outside a virtual environment, to protect a machine.
        environment.setdefault("PIP_BREAK_SYSTEM_PACKAGES", "1")
    settings = {"labels": labels | image.labels, "trim": trim, "environment": environment}

    base = BaseRoot.of(stack.lock, spec.image_root(name))
    root, base_tar = base_tree(cache, sandboxes, base), base_archive(cache, sandboxes, base)
    layers = _shared_layers(cache, sandboxes, stack, name=name, root=root, bundles=shared)
    if trim:
        trimmer = Trimmer.of(cache, sandboxes, stack.project.targets, codes)
        layers = [replace(layer, tree=trimmer.tree(layer.tree)) for layer in layers]
        base_tar = trimmer.tar(base_tar)
    layers += (Layer(bundle.name, bundle.tree) for bundle in of_targets if bundle.has_files)
    if packages := [*shared, *of_targets]:
        layers[-1] = with_dpkg_records(
            cache,
            sandboxes,
            base=BaseRoot.of(stack.lock),
            root=root,
            packages=packages,
            layers=layers,
        )
    return ImagePlan(
        name=name,
        image=image.model_copy(update=settings),
        tag=tag,
        base=base,
        base_tar=base_tar,
        layers=layers,
    )


def _shared_layers(
    cache: ResultCache,
    sandboxes: Sandboxes,
    stack: LockedStack,
    *,
    name: str,
    root: Tree,
    bundles: Sequence[Bundle],
) -> list[Layer]:
    """Return the layers that are the same for every target."""
    image = stack.spec.images[name]
    layers = [Layer(bundle.name, bundle.tree) for bundle in bundles]
    if image.python:
        layers.append(wheel_layer(cache, sandboxes.roots.store, stack, name))
    layers.append(system_layer(cache, sandboxes, stack, name=name, base=root, under=layers))
    if image.files or image.links or image.rocsmith:
        layers.append(file_layer(cache, root, stack, name))
    return layers


def _environment(
    image: Image, prefix: str, bundles: Sequence[Bundle], targets: Sequence[str]
) -> dict[str, str]:
    """Add the stack's programs to the PATH, and have compilers default to the image's targets."""
    environment = dict(image.environment)
    programs = {name for bundle in bundles for name in Tree(bundle.tree).names(f"{prefix}/bin")}
    path = environment.get("PATH", f"/usr/local/sbin:/usr/local/bin:{PATH}")
    if programs - {"activate"} and f"{prefix}/bin" not in path.split(":"):
        environment["PATH"] = f"{prefix}/bin:{path}"
    if {"development", "target"} <= set(image.parts):
        usual = {"HCC_AMDGPU_TARGET": ",".join(targets), "CMAKE_TOOLCHAIN_FILE": TOOLCHAIN}
        environment = usual | environment
    return environment


def _tag(name: str, targets: list[str], *, trimmed: bool) -> str:
    if len(targets) > _TARGETS_IN_A_TAG:
        targets = [f"{len(targets)}-targets", digest(targets)[:8]]
    tag = "-".join([name, *targets]).replace("+", "_")
    return f"{tag}-trimmed" if trimmed else tag


@contextmanager
def as_subject(cache: ResultCache, sandboxes: Sandboxes, plan: ImagePlan) -> Iterator[Subject]:
    """Yield the files of an image that has not been written yet, for its tests."""
    with cache.scratch() as root:
        if plan.image.trim:
            unpack_tar(plan.base_tar, root)
        else:
            lay(base_tree(cache, sandboxes, plan.base).top, root)
        # In a layer, unlike in a package, a link replaces a folder.
        for place in map(PurePosixPath, plan.image.links):
            remove(Tree(root).host(str(place.parent)) / place.name)
        for layer in plan.layers:
            lay(layer.tree, root)
        environment = dict(plan.image.environment)
        environment.pop("HOME", None)
        yield Subject(plan.name, Tree(root), (), environment)
