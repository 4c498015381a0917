"""The source rpm that a stack's own rpms name: its recipes and locks, for rocsmith to build."""

import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from rocsmith.engine.cache import ResultCache
from rocsmith.packaging import packer
from rocsmith.packaging.bundle import PackageMetadata, settle
from rocsmith.packaging.rpm import spec
from rocsmith.subjects.sandboxes import Sandboxes


@dataclass(frozen=True, kw_only=True)
class StackRecipes:
    metadata: PackageMetadata
    stack: str
    snapshot: Path
    """A tar of the recipes and the locks."""
    targets: tuple[str, ...]
    license: str
    """An SPDX expression for all that the stack's rpms hold."""


def write_recipes_srpm(
    folder: Path, cache: ResultCache, sandboxes: Sandboxes, epoch: int, recipes: StackRecipes
) -> None:
    name = recipes.metadata.source
    tags = [
        *spec.source_tags(recipes.metadata),
        *spec.summary_tags(f"The recipes of {name}", recipes.license),
        ("Source0", recipes.snapshot.name),
        ("BuildRequires", "rocsmith"),
    ]
    options = shlex.join(["--stack", recipes.stack, "--gfx", ",".join(recipes.targets)])
    command = f"rocsmith release {spec.text(options)} --format rpm --out %{{_rpmdir}}"
    sections = [
        spec.preamble(tags, "rocsmith makes the packages from these."),
        f"%prep\n%setup -q -c\n\n%build\n{command}\n",
        spec.changelog(recipes.metadata),
    ]
    with packer.job(cache, sandboxes, epoch=epoch, out=folder) as job:
        job.sources.mkdir()
        shutil.copyfile(recipes.snapshot, job.sources / recipes.snapshot.name)
        settle(job.sources, epoch)
        spec.build_srpm(job, name, "\n".join(sections))
