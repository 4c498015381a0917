"""A project: the folder of recipes, stacks, locks, workloads and images."""

import functools
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from rocsmith.errors import UsageError, suggest
from rocsmith.knowledge import PACKAGE
from rocsmith.spec.document import Document, load
from rocsmith.spec.stack_reader import StackReader
from rocsmith.spec.stack_spec import StackSpec
from rocsmith.spec.targets import Targets
from rocsmith.spec.workloads import Workload, WorkloadList

FOLDERS = ("recipes", "lockfiles", "kernels", "containers")
DEFAULT_STACK = "rocm-7.2"

# A wheel carries the folders as package data. A checkout has them at its top.
BUNDLED = PACKAGE / "data" if (PACKAGE / "data").is_dir() else PACKAGE.parents[1]


@dataclass(frozen=True)
class Project:
    """A folder of recipes. A file that it lacks is taken from those bundled with rocsmith."""

    folder: Path

    @classmethod
    def at(cls, folder: Path) -> "Project":
        """Return the project that encloses a folder, or else the bundled one."""
        above = (folder, *folder.parents)
        return cls(next((f for f in above if os.path.isdir(f / "recipes/stacks")), BUNDLED))  # noqa: PTH112

    def path(self, relative: str) -> Path:
        """Return the path of a project file, or of the bundled one if the project lacks it."""
        own, bundled = self.folder / relative, BUNDLED / relative
        return bundled if bundled.exists() and not own.exists() else own

    @functools.cached_property
    def targets(self) -> Targets:
        return load(self.path("kernels/targets.yaml"), Targets).value

    @property
    def stacks(self) -> dict[str, Path]:
        return self.files_like("recipes/stacks/*.yaml")

    @property
    def default_stack(self) -> str:
        """The project's one stack of its own, or else rocsmith's."""
        bundled = Project(BUNDLED).stacks
        own = [name for name in self.stacks if name not in bundled]
        return own[0] if len(own) == 1 else DEFAULT_STACK

    def stack(self, name: str) -> StackSpec:
        return StackReader(self).spec(name)

    def locks(self) -> list[Path]:
        """Return the project's lock files, and rocsmith's bundled ones."""
        return [path for top in {BUNDLED, self.folder} for path in top.glob("lockfiles/*.lock")]

    def files_at(self, relative: str) -> list[str]:
        """Return a project file's path, or the paths of the files in a project folder."""
        top = self.path(relative)
        below = (path.relative_to(top) for path in sorted(top.rglob("*")) if path.is_file())
        return [str(Path(relative, path)) for path in below] if top.is_dir() else [relative]

    def workloads(
        self, choices: Iterable[str], read: Callable[[Path], Iterable[Workload]] | None = None
    ) -> tuple[Workload, ...]:
        """Return the named workloads, each once. With `read`, a choice may be a file too."""
        chosen: dict[str, Workload] = {}
        for choice in choices:
            if choice in self.named_workloads:
                workloads = self.named_workloads[choice]
            elif read and Path(choice).exists():
                workloads = tuple(read(Path(choice)))
            else:
                hint = suggest(choice, self.named_workloads)
                raise UsageError(f'"{choice}" is neither a workload nor a file. {hint}')
            for workload in workloads:
                if chosen.setdefault(workload.name, workload) != workload:
                    raise UsageError(f'{choice}: another workload is named "{workload.name}" too.')
        return tuple(chosen.values())

    @functools.cached_property
    def workload_lists(self) -> Mapping[str, Document[WorkloadList]]:
        files = self.files_like("kernels/workloads/*.yaml")
        return {name: load(path, WorkloadList) for name, path in files.items()}

    @functools.cached_property
    def named_workloads(self) -> Mapping[str, tuple[Workload, ...]]:
        """The workloads that each name stands for: the name of a list, or of one workload."""
        documents = self.workload_lists
        named = {name: document.value.workloads for name, document in documents.items()}
        for document in documents.values():
            for index, workload in enumerate(document.value.workloads):
                if named.setdefault(workload.name, (workload,)) != (workload,):
                    message = f'"{workload.name}" already names a workload or a list. Rename it.'
                    raise document.error(message, "workloads", index, "name")
        return named

    def files_like(self, pattern: str) -> dict[str, Path]:
        """Return the files that match a glob, by name. The project's replace the bundled ones."""
        paths = (path for top in (BUNDLED, self.folder) for path in sorted(top.glob(pattern)))
        return {(p.parent.name if p.name == "recipe.yaml" else p.stem): p for p in paths}


def copy_bundled(folder: Path) -> tuple[list[str], list[str]]:
    """Copy the bundled files into a new project. Return those written, and those kept."""
    written, kept = [], []
    for source in (path for name in FOLDERS for path in sorted((BUNDLED / name).rglob("*"))):
        relative = source.relative_to(BUNDLED)
        # The Python requirements are for working on rocsmith itself.
        if source.is_dir() or source.name == "requirements.txt":
            continue
        if os.path.lexists(folder / relative):
            kept.append(str(relative))
        else:
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / relative)
            written.append(str(relative))
    return written, kept
