"""The subject and the targets of an audit, with helpers that all checks use."""

import os
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from rocsmith.spec.targets import Target, Targets
from rocsmith.subjects.contents import LAYOUTS, is_pointer
from rocsmith.subjects.loader import Loaded
from rocsmith.subjects.subject import Subject


@dataclass(frozen=True)
class Scope:
    subject: Subject
    table: Targets
    targets: tuple[Target, ...]

    @property
    def devices(self) -> list[Target]:
        """The targets as real cards. A generic target stands for every processor that it covers."""
        covered = [member for target in self.targets for member in self.table.covered_by(target)]
        return [
            target.as_sold()
            for target in (*self.targets, *covered)
            if target.card or target.processor.audit_only
        ]

    def data_files(self, folder: str, *endings: str) -> dict[str, Path]:
        """Map file names to host paths, leaving out Git LFS and DVC pointers."""
        files = self.subject.tree.files(folder, *endings) if endings else {}
        return {
            name: path
            for name, path in files.items()
            if os.access(path, os.R_OK) and not is_pointer(path)
        }


def stem(library: Loaded) -> str:
    """Return a library's file name without ".so", its version, and any hash from auditwheel."""
    return re.sub(r"(-[0-9a-f]{8})?\.so.*", "", posixpath.basename(library.path))


def some(names: Iterable[str], most: int = 3) -> str:
    """Join the first few names, and say how many more there are."""
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def is_build_path(subject: Subject, path: str) -> bool:
    """Whether a path is in a build folder. A path into the subject's own prefix never is."""
    own = any(f"{path}/".startswith(f"{folder}/") for folder in subject.own_folders)
    return not own and re.match(LAYOUTS["build_folders"], f"{path}/") is not None
