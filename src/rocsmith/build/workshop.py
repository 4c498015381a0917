"""The sandbox in which a recipe is built. A build that fails is kept, for `rocsmith shell`."""

import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from rocsmith.build import sources
from rocsmith.build.inputs import Inputs
from rocsmith.errors import BuildError, UsageError
from rocsmith.formats.tree import Tree, lay, make_folders, remove
from rocsmith.roots.machine import Machine
from rocsmith.roots.sandbox import Sandbox
from rocsmith.spec import script
from rocsmith.spec.recipe import LIBRARIES, Build, Recipe

_SCRIPT = "/tmp/build.sh"
_ABOUT = "build.json"


@dataclass(frozen=True)
class Workshop:
    inputs: Inputs
    recipe: Recipe
    target: str | None
    folder: Path

    @property
    def found(self) -> Path:
        """The patched sources, which the build does not change."""
        return self.folder / "found"

    @property
    def required(self) -> Path:
        return self.folder / "required"

    @property
    def installed(self) -> Path:
        return self.folder / "dest"

    @property
    def build(self) -> Build:
        if self.recipe.build is None:
            raise UsageError(f"The recipe {self.recipe.name} has no build, so it has no sandbox.")
        return self.recipe.build

    def prepare(self, requirements: Sequence[Path]) -> None:
        """`requirements` are the folders of the Conan packages that this one requires."""
        sources.patched(self.inputs, self.recipe, self.found)
        # HIP's CMake files require bin/ to exist.
        for folder in (self.required / "bin", self.installed, self.folder / "build"):
            make_folders(folder)
        for each in requirements:
            for part in ("common", "development", "build", "target"):
                lay(each / part, self.required)

    def run(self) -> None:
        done = self._sandbox().run(["sh", "-eu", _SCRIPT], cwd="/src")
        what = f"The build of the recipe {self.recipe.name}"
        try:
            done.check(f"{what} for {self.target}" if self.target else what)
        except BuildError as error:
            log = self._keep(done.output)
            fix = f"The whole log is {log}. `rocsmith shell` opens the sandbox as it was left."
            raise BuildError(error.message, fix=fix) from None

    def enter(self, command: Sequence[str]) -> int:
        """Run a command, or else a shell, with all that the build has."""
        note = f"echo 'The sources are in /src. To build them: sh -eu {_SCRIPT}' >&2"
        start = f'{script.SEARCH}\n{note if not command else ""}\nexec "$@"'
        sandbox = self._sandbox().setting({"TERM": os.environ.get("TERM", "dumb")})
        return sandbox.enter(["sh", "-c", start, "sh", *(command or ["sh", "-i"])], cwd="/src")

    def _sandbox(self) -> Sandbox:
        """Every path in it is fixed, so that none of this machine's gets into a file."""
        inputs, build = self.inputs, self.build
        if not (self.folder / "src").exists():
            shutil.copytree(self.found, self.folder / "src", symlinks=True)
        (self.folder / "build.sh").write_text(script.commands(self.recipe), encoding="utf-8")
        variables = {
            "DESTDIR": "/dest",
            "BUILDDIR": "/build",
            "REQUIRED": "/required",
            "PREFIX": inputs.spec.release.prefix,
            "LIBDIR": LIBRARIES,
            "JOBS": str(inputs.build_jobs or inputs.machine.jobs_within_memory(build.memory_gib)),
            "SOURCE_DATE_EPOCH": str(inputs.lock.epoch + (0 if build.dated else inputs.delay)),
        }
        if self.target:
            variants = inputs.project.targets.named(self.target).variants()
            variables |= {"GFX": self.target, "GFX_VARIANTS": " ".join(variants)}
        sandbox = inputs.sandbox(build.root).setting(variables)
        for name in ("src", "dest", "build"):
            sandbox = sandbox.bind(self.folder / name, f"/{name}", writable=True)
        sandbox = sandbox.bind(self.required, "/required").bind(self.folder / "build.sh", _SCRIPT)
        return _covering_system_headers(sandbox, Tree(self.required))

    def _keep(self, log: str) -> Path:
        kept = _failed(self.inputs.machine)
        about = {"stack": self.inputs.spec.stack.name, "recipe": self.recipe.name}
        (self.folder / _ABOUT).write_text(json.dumps(about | {"target": self.target}))
        (self.folder / "build.log").write_text(log, encoding="utf-8")
        with FileLock(kept.with_name(".failed-build.lock")):
            remove(kept)
            self.folder.rename(kept)
        return kept / "build.log"


def _covering_system_headers(sandbox: Sandbox, required: Tree) -> Sandbox:
    """A build that insists on /usr/include still gets the headers that its recipe requires."""
    for name in required.names("/include"):
        own, system = required.host(f"/include/{name}"), f"/usr/include/{name}"
        if sandbox.tree.exists(system) and own.is_dir() == sandbox.tree.host(system).is_dir():
            sandbox = sandbox.bind(own, sandbox.tree.resolve(system))
    return sandbox


def _failed(machine: Machine) -> Path:
    return machine.home / "cache" / "failed-build"


def last_failure(machine: Machine) -> tuple[str, str, str | None, Path]:
    """The stack, recipe, target and folder of the last build that failed."""
    folder = _failed(machine)
    if not (folder / _ABOUT).exists():
        raise UsageError("No build has failed.", fix="Name a recipe to open a new sandbox for it.")
    about = json.loads((folder / _ABOUT).read_text())
    return about["stack"], about["recipe"], about["target"], folder
