"""The folder and the sandbox that a recipe is compiled in."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith import progress
from rocsmith.build import requirements, sources
from rocsmith.build.compiling import Compilation
from rocsmith.build.inputs import BuildTarget
from rocsmith.build.requirements import Requirement
from rocsmith.build.toolchain import Toolchain, environment, rocm_prefix
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tree import Tree, make_folders
from rocsmith.process import Finished
from rocsmith.spec import script
from rocsmith.subjects.sandbox import Sandbox

_SCRIPT = "/tmp/build.sh"


@dataclass(frozen=True)
class BuildConditions:
    """What may differ between two builds that must give the same files."""

    jobs: int
    delay: int
    """Seconds by which the build sees a later date. That shows which files hold the date."""


@dataclass(frozen=True)
class BuildDirectory:
    folder: Path
    compilation: Compilation
    target: BuildTarget | None
    toolchain: Toolchain | None = None
    """A root to build in, in place of the recipe's."""

    @property
    def installed(self) -> Path:
        """The folder behind $DESTDIR."""
        return self.folder / "dest"

    def prepare(self, cache: ResultCache, required: Sequence[Requirement]) -> None:
        """Put the sources and the required files in place."""
        compilation = self.compilation
        sources.for_writing(self.folder / "src", cache, compilation.sandboxes, compilation.sources)
        requirements.lay_out(required, self.folder / "required")
        make_folders(self.installed)
        make_folders(self.folder / "build")

    def run(self, conditions: BuildConditions) -> Finished:
        """Run the recipe's script."""
        recipe = self.compilation.recipe
        log = progress.StreamedLog(f"{recipe} {self.target.name}" if self.target else recipe)
        return self._sandbox(conditions).run(["sh", "-eu", _SCRIPT], cwd="/src", output=log)

    def enter(self, conditions: BuildConditions, command: Sequence[str]) -> int:
        """Run a command, or else a shell, on the user's terminal and in the script's sandbox."""
        hint = (
            ""
            if command
            else f"echo 'The sources are in /src. To build them: sh -eu {_SCRIPT}' >&2"
        )
        start = f'{script.SEARCH}\n{hint}\nexec "$@"'
        sandbox = self._sandbox(conditions).setting({"TERM": os.environ.get("TERM", "dumb")})
        return sandbox.enter(["sh", "-c", start, "sh", *(command or ["sh", "-i"])], cwd="/src")

    def root(self) -> Sandbox:
        """Return the build's root, with the variables that find its compiler."""
        sandboxes = self.compilation.sandboxes
        if self.toolchain:
            subject = self.toolchain.subject
            return sandboxes.sandbox(subject.tree).setting(subject.environment)
        sandbox = sandboxes.tools(self.compilation.root)
        tree = sandbox.tree
        return sandbox.setting(environment(tree, rocm_prefix(tree), sandbox.environment))

    def _sandbox(self, conditions: BuildConditions) -> Sandbox:
        """Mount everything at fixed paths, so that no path of this machine gets into a file."""
        compilation, required = self.compilation, self.folder / "required"
        (self.folder / "build.sh").write_text(compilation.script, encoding="utf-8")
        variables = {
            **compilation.variables,
            "DESTDIR": "/dest",
            "BUILDDIR": "/build",
            "REQUIRED": "/required",
            "JOBS": str(conditions.jobs),
            "SOURCE_DATE_EPOCH": str(compilation.sources.epoch + conditions.delay),
        }
        if self.target:
            variables |= {"GFX": self.target.name, "GFX_VARIANTS": " ".join(self.target.variants)}
        sandbox = self.root().setting(variables)
        for name in ("src", "dest", "build"):
            sandbox = sandbox.bind(self.folder / name, f"/{name}", writable=True)
        sandbox = sandbox.bind(required, "/required").bind(self.folder / "build.sh", _SCRIPT)
        return _covering_system_headers(sandbox, Tree(required))


def _covering_system_headers(sandbox: Sandbox, required: Tree) -> Sandbox:
    """Mount the required headers over the root's, for builds that insist on /usr/include."""
    for name in required.names("/include"):
        own, system = required.host(f"/include/{name}"), f"/usr/include/{name}"
        if sandbox.tree.exists(system) and own.is_dir() == sandbox.tree.host(system).is_dir():
            sandbox = sandbox.bind(own, sandbox.tree.resolve(system))
    return sandbox
