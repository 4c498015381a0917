"""The folder and sandbox of a recipe's build. A build that fails is kept, for `rocsmith shell`."""

import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from rocsmith import progress
from rocsmith.build import sources
from rocsmith.build.inputs import BuildConditions, BuildTarget, RecipeInputs
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import BuildError, UsageError
from rocsmith.formats.tree import Tree, lay, make_folders, remove
from rocsmith.spec import script
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import Build, Recipe
from rocsmith.subjects.sandbox import Sandbox
from rocsmith.subjects.sandboxes import Sandboxes

_SCRIPT = "/tmp/build.sh"
_ABOUT = "build.json"


@dataclass(frozen=True)
class BuildDirectory:
    cache: ResultCache
    sandboxes: Sandboxes
    stack: str
    inputs: RecipeInputs
    target: BuildTarget | None
    conditions: BuildConditions
    folder: Path

    @property
    def recipe(self) -> Recipe:
        return self.inputs.recipe

    @property
    def target_name(self) -> str | None:
        return self.target.name if self.target else None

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
        sources.patched(self.found, self.cache, self.sandboxes, self.inputs)
        # HIP's CMake files require bin/ to exist.
        for folder in (self.required / "bin", self.installed, self.folder / "build"):
            make_folders(folder)
        for each in requirements:
            for part in ("common", "development", "build", "target"):
                lay(each / part, self.required)

    def run(self) -> None:
        shown = progress.StreamedLog(" ".join(filter(None, (self.recipe.name, self.target_name))))
        done = self._sandbox().run(["sh", "-eu", _SCRIPT], cwd="/src", output=shown)
        what = f"The build of the recipe {self.recipe.name}"
        try:
            done.check(f"{what} for {self.target.name}" if self.target else what)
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
        """Every path in the sandbox is fixed, so that no path of this machine gets into a file."""
        inputs, build = self.inputs, self.build
        if not (self.folder / "src").exists():
            shutil.copytree(self.found, self.folder / "src", symlinks=True)
        (self.folder / "build.sh").write_text(script.commands(self.recipe), encoding="utf-8")
        variables = {
            "DESTDIR": "/dest",
            "BUILDDIR": "/build",
            "REQUIRED": "/required",
            "PREFIX": inputs.prefix,
            "LIBDIR": LIBRARIES,
            "JOBS": str(self.conditions.jobs),
            "SOURCE_DATE_EPOCH": str(inputs.epoch + self.conditions.delay),
        }
        if build.all_targets:
            variables["GFX_TARGETS"] = " ".join(inputs.targets)
        if self.target:
            variables |= {"GFX": self.target.name, "GFX_VARIANTS": " ".join(self.target.variants)}
        sandbox = inputs.sandbox(self.sandboxes, build.root).setting(variables)
        for name in ("src", "dest", "build"):
            sandbox = sandbox.bind(self.folder / name, f"/{name}", writable=True)
        sandbox = sandbox.bind(self.required, "/required").bind(self.folder / "build.sh", _SCRIPT)
        return _covering_system_headers(sandbox, Tree(self.required))

    def _keep(self, log: str) -> Path:
        kept = _failed(self.cache)
        about = {"stack": self.stack, "recipe": self.recipe.name}
        (self.folder / _ABOUT).write_text(json.dumps(about | {"target": self.target_name}))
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


def _failed(cache: ResultCache) -> Path:
    return cache.top / "failed-build"


def last_failure(cache: ResultCache) -> tuple[str, str, str | None, Path]:
    """Return the stack, recipe, target and folder of the last build that failed."""
    folder = _failed(cache)
    if not (folder / _ABOUT).exists():
        raise UsageError("No build has failed.", fix="Name a recipe to open a new sandbox for it.")
    about = json.loads((folder / _ABOUT).read_text())
    return about["stack"], about["recipe"], about["target"], folder
