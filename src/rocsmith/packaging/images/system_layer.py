"""The layer that makes an image a base to build on: the loader's path, and apt's sources."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tree import Tree, lay
from rocsmith.lock import keyrings
from rocsmith.lock.mirrors import SNAPSHOT, SNAPSHOT_DELAYS
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.deb.control import paragraph
from rocsmith.packaging.images.oci import Layer
from rocsmith.packaging.packer import write_files
from rocsmith.spec.fields import LIBRARIES
from rocsmith.subjects.sandboxes import Sandboxes

TOOLCHAIN = "/etc/rocsmith/targets.cmake"
_TOOLCHAIN = """\
# CMake builds for the image's targets, unless a project or its command line names others.
string(REPLACE "," ";" rocsmith_targets "$ENV{HCC_AMDGPU_TARGET}")
if(NOT DEFINED AMDGPU_TARGETS AND NOT DEFINED GPU_TARGETS AND NOT DEFINED CMAKE_HIP_ARCHITECTURES)
  set(GPU_TARGETS "${rocsmith_targets}" CACHE STRING "")
  set(CMAKE_HIP_ARCHITECTURES "${rocsmith_targets}" CACHE STRING "")
endif()
"""
# Its name sorts last, so that the system's own zlib and the like win over the vendored ones.
_LOADER = "/etc/ld.so.conf.d/zz-rocsmith.conf"
_CACHE = "/etc/ld.so.cache"


def system_layer(
    cache: ResultCache,
    sandboxes: Sandboxes,
    stack: LockedStack,
    *,
    name: str,
    base: Tree,
    under: Sequence[Layer],
) -> Layer:
    image = stack.spec.images[name]
    texts = {"/etc/apt/sources.list.d/debian.sources": _sources(stack, name)}
    texts |= _other_archives(stack, name)
    if image.parts:
        texts[_LOADER] = f"{stack.spec.release.prefix}/{LIBRARIES}\n"
    if "development" in image.parts:
        texts[TOOLCHAIN] = _TOOLCHAIN
    trees = [base.top, *(layer.tree for layer in under)]
    tree = cache.result("trees", _write, cache, sandboxes.using(), texts, trees)
    return Layer(f"{name}-system", tree)


def _sources(stack: LockedStack, name: str) -> str:
    """Return apt's sources for an image.

    They use http, because the base has no certificates and apt checks signatures anyway.
    """
    mirror, stanzas = stack.spec.images[name].apt_mirror, []
    for suite in stack.spec.roots[stack.spec.image_root(name)].suites:
        index = stack.lock.suites[suite]
        dated = f"{SNAPSHOT}/{index.moment + SNAPSHOT_DELAYS[0]:%Y%m%dT%H%M%SZ}"
        is_checked = mirror and not index.settings.accept_expired
        fields = {
            "Types": "deb",
            "URIs": mirror or dated.replace("https:", "http:"),
            "Suites": suite,
            "Components": "main",
            "Signed-By": "/usr/share/keyrings/debian-archive-keyring.gpg",
            "Check-Valid-Until": None if is_checked else "no",
        }
        if not index.settings.keyring:
            stanzas.append(paragraph(fields))
    return "\n".join(stanzas)


def _other_archives(stack: LockedStack, image: str) -> dict[str, str]:
    """Return apt's source, key and priority for each archive that is not Debian's."""
    root, texts = stack.spec.image_root(image), {}
    has_certificates = any(package.name == "ca-certificates" for package in stack.lock.root(root))
    for name in stack.spec.roots[root].suites:
        suite = stack.spec.stack.suites[name]
        if not (suite.url and suite.keyring) or suite.url.startswith("file:"):
            continue
        key, address = f"/etc/apt/keyrings/{name}.asc", urlsplit(suite.url)
        source = {
            "Types": "deb",
            "URIs": suite.url,
            "Suites": suite.name_in_archive(name),
            "Components": None if suite.is_flat else " ".join(suite.components),
            "Signed-By": key,
            "Check-Valid-Until": "no" if suite.accept_expired else None,
            # Without certificates it would fail each `apt-get update`.
            "Enabled": "no" if address.scheme == "https" and not has_certificates else None,
        }
        only = " ".join(f"src:{package}" for package in suite.only_sources)
        priorities = {only: 990, "*": 1} if only else {"*": suite.priority}
        origin = f'origin "{address.hostname}"'
        texts[key] = keyrings.armoured(keyrings.binary(stack.project, suite.keyring))
        file = name.replace("+", "_")  # apt ignores a file with a "+" in its name.
        texts[f"/etc/apt/sources.list.d/archive-{file}.sources"] = paragraph(source)
        texts[f"/etc/apt/preferences.d/archive-{file}.pref"] = "\n".join(
            paragraph({"Package": packages, "Pin": origin, "Pin-Priority": str(priority)})
            for packages, priority in priorities.items()
        )
    return texts


def _write(
    folder: Path,
    cache: ResultCache,
    sandboxes: Sandboxes,
    texts: Mapping[str, str],
    under: Sequence[Path],
) -> None:
    """Write some text files, and the loader's cache for them and the layers `under` them."""
    write_files(folder, {path.lstrip("/"): text for path, text in texts.items()})
    with cache.scratch() as root, cache.scratch() as made:
        for tree in (*under, folder):
            lay(tree, root)
        sandbox = sandboxes.sandbox(Tree(root)).bind(made, "/tmp/out", writable=True)
        sandbox.run(["ldconfig", "-X", "-C", "/tmp/out/cache"]).check("The image's ldconfig")
        (made / "cache").chmod(0o644)
        (made / "cache").rename(Tree(folder).host(_CACHE))
