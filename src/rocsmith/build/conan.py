"""Driving Conan. A recipe is one package for its shared files, and one more for each target's."""

import io
import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from rocsmith import progress
from rocsmith.build import reasons
from rocsmith.build.inputs import Inputs
from rocsmith.build.stage import stage
from rocsmith.cache import digest
from rocsmith.errors import BuildError, RocsmithError

_CONANFILE = Path(__file__).with_name("conanfile.py")
_SETTINGS = "root: [null, ANY]\ngfx: [null, ANY]\n"
_TARGET_SUFFIX = "_gfx"  # No recipe's name has an underscore.

_inputs: ContextVar[Inputs] = ContextVar("inputs")


@dataclass(frozen=True)
class Planned:
    """A Conan package."""

    recipe: str
    target: str | None
    reference: str
    """With the recipe's revision and the package id."""
    cached: bool
    why: tuple[str, ...]
    """What has changed, if it is not cached."""


@dataclass(frozen=True)
class Built(Planned):
    folder: Path
    """It has one folder for each part."""


def plan(inputs: Inputs, targets: Sequence[str]) -> tuple[Planned, ...]:
    """What `build` would do. Nothing is downloaded."""
    with _session(inputs) as conan:
        return tuple(planned for planned, _ in conan.graph(("graph", "info"), targets))


def build(inputs: Inputs, targets: Sequence[str]) -> tuple[Built, ...]:
    """Build what the cache lacks of the recipes, for some targets."""
    with _session(inputs) as conan:
        output = f"--output-folder={conan.scratch}"
        graph = conan.graph(("install", "--envs-generation=false", output), targets)
        for planned, _ in graph:
            reasons.remember(inputs, planned.recipe, planned.target, conan.inputs_of(planned))
    return tuple(Built(**vars(planned), folder=Path(folder)) for planned, folder in graph)


def stage_package(
    data: Mapping[str, Any], target: str | None, requirements: Sequence[Path], folder: Path
) -> None:
    """What the conanfile calls when Conan has no binary for a package id."""
    inputs, name = _inputs.get(), data["recipe"]["name"]
    with progress.step(f"Build {name}{f' for {target}' if target else ''}"):
        build_id = digest(data, inputs.root_digest(name))
        stage(inputs, inputs.spec.recipes[name], target, requirements, build_id, folder)


def _requirements(inputs: Inputs, name: str, *, for_target: bool) -> list[str]:
    """The Conan packages that one requires. A build per target sees the others' target parts."""
    recipe = inputs.spec.recipes[name]
    if not for_target:
        return list(recipe.requires)
    others = inputs.spec.closure(recipe.requires) if recipe.per_target else []
    return [name, *(n + _TARGET_SUFFIX for n in others if "target" in inputs.spec.recipes[n].files)]


@contextmanager
def _session(inputs: Inputs) -> Iterator["_Session"]:
    home = inputs.machine.cache("conan")
    home.mkdir(parents=True, exist_ok=True)
    token = _inputs.set(inputs)
    try:
        # A Conan cache takes one writer at a time.
        with FileLock(home / ".lock"), inputs.machine.scratch() as scratch:
            yield _Session(inputs, _conan(home), scratch)
    finally:
        _inputs.reset(token)


def _conan(home: Path) -> Callable[..., Any]:
    # Conan takes a while to import, and most commands do not need it.
    from conan.api.conan_api import ConanAPI
    from conan.cli.cli import Cli
    from conan.errors import ConanException

    (home / "remotes.json").write_text('{"remotes": []}\n')
    (home / "settings_user.yml").write_text(_SETTINGS)
    with redirect_stderr(io.StringIO()):
        api = ConanAPI(cache_folder=str(home))
        Cli(api).add_commands()

    def run(*command: str) -> Any:
        try:
            return api.command.run([*command, "--no-remote", "-vquiet"])
        except ConanException as error:
            cause: BaseException | None = error
            while cause and not isinstance(cause, RocsmithError | OSError):
                cause = cause.__context__
            raise cause or BuildError(f"conan {command[0]} failed: {error}") from None

    return run


class _Session:
    """Conan, with a stack's recipes exported."""

    def __init__(self, inputs: Inputs, run: Callable[..., Any], scratch: Path) -> None:
        self.inputs, self.run, self.scratch = inputs, run, scratch
        self.references: dict[str, str] = {}
        self.data: dict[str, dict[str, Any]] = {}
        for name, recipe in inputs.spec.recipes.items():
            self._export(name, for_target=False)
            if "target" in recipe.files:
                self._export(name, for_target=True)

    def _export(self, name: str, *, for_target: bool) -> None:
        package = name + _TARGET_SUFFIX * for_target
        required = _requirements(self.inputs, name, for_target=for_target)
        self.data[package] = self.inputs.identity(name) | {
            "per_target": for_target,
            "requires": [self.references[each] for each in required],
        }
        (folder := self.scratch / package).mkdir()
        shutil.copyfile(_CONANFILE, folder / "conanfile.py")
        text = json.dumps(self.data[package], sort_keys=True, indent=1)
        (folder / "conandata.yml").write_text(text)
        # Conan's versions have two characters or more, and no tilde.
        version = f"v{self.inputs.spec.recipes[name].version.replace('~', '-')}"
        exported = self.run("export", str(folder), "--name", package, "--version", version)
        self.references[package] = exported["reference"].repr_notime()

    def inputs_of(self, planned: Planned) -> dict[str, Any]:
        data = self.data[planned.recipe + _TARGET_SUFFIX * bool(planned.target)]
        required = self.inputs.spec.closure(self.inputs.spec.recipes[planned.recipe].requires)
        return data | {
            "roots": self.inputs.root_digest(planned.recipe),
            "requires": {n: [self.references[n], self.inputs.root_digest(n)] for n in required},
        }

    def graph(self, command: Sequence[str], targets: Sequence[str]) -> list[tuple[Planned, str]]:
        """Each package once, with its folder if it has one. Requirements come first."""
        found: dict[str, tuple[Planned, str]] = {}
        for target in targets:
            for node in self._nodes(command, target):
                recipe, gfx = node["name"].removesuffix(_TARGET_SUFFIX), node["settings"].get("gfx")
                reference = f"{node['ref']}:{node['package_id']}"
                planned = Planned(recipe, gfx, reference, node["binary"] != "Build", ())
                if not planned.cached:
                    why = reasons.explain(self.inputs, recipe, gfx, self.inputs_of(planned))
                    planned = Planned(recipe, gfx, reference, False, why)
                found.setdefault(reference, (planned, node["package_folder"]))
        order = {name: index for index, name in enumerate(self.inputs.spec.recipes)}
        return sorted(
            found.values(), key=lambda each: (each[0].target or "", order[each[0].recipe])
        )

    def _nodes(self, command: Sequence[str], target: str) -> list[dict[str, Any]]:
        recipes = {package: package.removesuffix(_TARGET_SUFFIX) for package in self.references}
        roots = (f"{name}/*:root={self.inputs.root_digest(r)}" for name, r in recipes.items())
        profile = self.scratch / "profile"
        profile.write_text("\n".join(["[settings]", "os=Linux", f"gfx={target}", *roots, ""]))
        wanted = (
            f"--requires={self.references[package]}"
            for package, recipe in recipes.items()
            if package == recipe or not self.inputs.spec.exclusion(recipe, target)
        )
        options = ("--build=missing", f"--profile:all={profile}", "--lockfile=")
        nodes = self.run(*command, *options, *wanted)["graph"].serialize()["nodes"]
        return [node for node in nodes.values() if node["name"] in recipes]
