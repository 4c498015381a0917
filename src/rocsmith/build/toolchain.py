"""Finding ROCm's compiler in a root that has it under /opt, as AMD's images and archives do."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from rocsmith.formats.tree import Tree
from rocsmith.subjects.contents import LAYOUTS
from rocsmith.subjects.subject import Subject, library_folders

_SYSTEM = "/usr"


@dataclass(frozen=True)
class Toolchain:
    """Someone else's root, to build in with its own compiler."""

    subject: Subject
    identity: str
    """Changes when any of its files or variables does."""
    search_paths: Mapping[str, str] = field(default_factory=dict)
    """What is added to a build's own search paths, such as CMAKE_PREFIX_PATH."""
    advice: str = ""
    """What to do if a build lacks a tool or a library."""

    def key_material(self) -> object:
        return self.identity


def rocm_prefix(tree: Tree) -> str | None:
    """Return the first of the usual prefixes that has ROCm's compiler."""
    return best_prefix(tree, prefixes(tree, {}))


def prefixes(tree: Tree, variables: Mapping[str, str]) -> Iterator[str]:
    """Yield the places that may have ROCm. Those that the root's variables name come first."""
    yield from (variables[name] for name in ("ROCM_PATH", "HIP_PATH") if variables.get(name))
    for folder in variables.get("PATH", "").split(":"):
        if tree.exists(hipcc := f"{folder}/hipcc"):
            # AMD's packages link /usr/bin/hipcc to their own, through /etc/alternatives.
            prefix = posixpath.dirname(posixpath.dirname(tree.resolve(hipcc)))
            if prefix != _SYSTEM:
                yield prefix
    yield from (path for pattern in LAYOUTS["prefixes"] for path in tree.glob(pattern))


def best_prefix(tree: Tree, candidates: Iterable[str]) -> str | None:
    """Return the first prefix with a compiler and HIP's headers, or else the first with hipcc."""
    able = [prefix for prefix in candidates if _has_compiler(tree, prefix)]
    whole = (prefix for prefix in able if has_headers(tree, prefix))
    with_hipcc = (prefix for prefix in able if tree.exists(f"{prefix}/bin/hipcc"))
    return next(whole, None) or next(with_hipcc, None)


def has_headers(tree: Tree, prefix: str) -> bool:
    return tree.exists(f"{prefix}/include/hip/hip_runtime.h")


def _has_compiler(tree: Tree, prefix: str) -> bool:
    folders = _existing(tree, prefix, "compiler_folders")
    return any(
        tree.exists(f"{folder}/{name}") for folder in folders for name in LAYOUTS["compilers"]
    )


def environment(tree: Tree, prefix: str | None, variables: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that point a build at a prefix. `variables` are the root's own."""
    if not prefix or prefix == _SYSTEM:
        return {}
    found = {
        "ROCM_PATH": prefix,
        "PATH": joined(*_existing(tree, prefix, "compiler_folders"), variables["PATH"]),
        "LD_LIBRARY_PATH": joined(*library_folders(tree, prefix), variables.get("LD_LIBRARY_PATH")),
    }
    bitcode = _existing(tree, prefix, "device_library_folders")
    if bitcode and "HIP_DEVICE_LIB_PATH" not in variables:
        found["HIP_DEVICE_LIB_PATH"] = bitcode[0]
    return found


def search_paths(tree: Tree, prefix: str, variables: Mapping[str, str]) -> dict[str, str]:
    """Return the root's own search paths, and those that find a prefix as they do the stack's."""
    own: dict[str, list[str]] = {"CMAKE_PREFIX_PATH": [], "CPATH": [], "LIBRARY_PATH": []}
    own["PKG_CONFIG_PATH"] = []
    if prefix != _SYSTEM:
        libraries = library_folders(tree, prefix)
        own["CPATH"], own["LIBRARY_PATH"] = [f"{prefix}/include"], libraries
        own["PKG_CONFIG_PATH"] = [f"{place}/pkgconfig" for place in (*libraries, f"{prefix}/share")]
    paths = {name: joined(variables.get(name), *folders) for name, folders in own.items()}
    return {name: path for name, path in paths.items() if path}


def joined(*paths: str | None) -> str:
    """Join search paths. An empty entry, which would mean the working folder, is left out."""
    folders = (folder for path in paths for folder in (path or "").split(":"))
    return ":".join(dict.fromkeys(filter(None, folders)))


def _existing(tree: Tree, prefix: str, kind: str) -> list[str]:
    return [path for folder in LAYOUTS[kind] for path in tree.glob(f"{prefix}/{folder}")]
