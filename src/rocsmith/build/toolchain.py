"""Finding ROCm's compiler in a root that has it under /opt, as AMD's images and archives do."""

from collections.abc import Mapping
from dataclasses import dataclass

from rocsmith.formats.tree import Tree
from rocsmith.subjects.contents import LAYOUTS
from rocsmith.subjects.subject import Subject, library_folders

_COMPILER_FOLDERS = ("bin", "llvm/bin", "lib/llvm/bin")


@dataclass(frozen=True)
class Toolchain:
    """Someone else's root, to build in with its own compiler."""

    subject: Subject
    identity: str
    """Changes when the compiler or ROCm's libraries do."""

    def key_material(self) -> object:
        return self.identity


def rocm_prefix(tree: Tree) -> str | None:
    """Return the first prefix that has hipcc, unless that is the system's own."""
    prefixes = (path for pattern in LAYOUTS["prefixes"] for path in tree.glob(pattern))
    found = next((path for path in prefixes if tree.exists(f"{path}/bin/hipcc")), None)
    return None if found == "/usr" else found


def environment(tree: Tree, prefix: str | None, variables: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that point a build at a prefix. `variables` are the root's own."""
    if not prefix:
        return {}
    folders = [f"{prefix}/{name}" for name in _COMPILER_FOLDERS if tree.exists(f"{prefix}/{name}")]
    return {
        "ROCM_PATH": prefix,
        "PATH": ":".join([*folders, variables["PATH"]]),
        "LD_LIBRARY_PATH": ":".join(
            filter(None, [*library_folders(tree, prefix), variables.get("LD_LIBRARY_PATH")])
        ),
    }
