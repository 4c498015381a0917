"""All that a release will download, so that it can be fetched in one step."""

import shutil
from collections.abc import Iterator

from rocsmith.lock.model import Lock, Package
from rocsmith.lock.stack import LockedStack
from rocsmith.release.request import ReleaseRequest


def packages_for(stack: LockedStack, request: ReleaseRequest, toolbox: Lock) -> Iterator[Package]:
    spec, lock, release = stack.spec, stack.lock, stack.spec.release
    recipes = list(spec.recipes.values()) if request.needs_the_stack(spec) else []
    images = [spec.images[name] for name in request.images]
    roots = {
        "tools",
        *map(spec.image_root, request.images),
        *(r.build.root for r in recipes if r.build),
    }
    roots |= {"base", *([release.extends.root] if release.extends else [])} if recipes else set()
    has_tests = any(recipe.tests for recipe in recipes) or any(image.tests for image in images)
    tools = {
        "sandbox": not shutil.which("bwrap"),
        "xz-utils": True,
        "device": request.workloads or has_tests,
        "llvm": (recipes and release.executed) or has_tests,
        "patch": any(each.source.patches for each in recipes),
        "packaging": {"rpm", "arch", "source"} & set(request.formats),
        "compressors": request.trim or any(each.trim for each in images),
    }
    for root in roots:
        yield from lock.packages_of(root)
    for recipe in recipes:
        yield from lock.dated(lock.sources(recipe.name))
    for root in filter(tools.get, tools):
        yield from toolbox.packages_of(root)
