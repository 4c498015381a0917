"""Driving Conan. A recipe is one package for its shared files, and one more for each target's."""

import io
import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stderr
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from rocsmith import progress
from rocsmith.build.inputs import Inputs
from rocsmith.build.stage import stage
from rocsmith.cache import digest
from rocsmith.errors import BuildError, RocsmithError

_CONANFILE = Path(__file__).with_name("conanfile.py")
_SETTINGS = "root: [null, ANY]\ngfx: [null, ANY]\n"
_TARGET_SUFFIX = "_gfx"  # No recipe's name has an underscore.

_inputs: ContextVar[Inputs] = ContextVar("inputs")


@dataclass(frozen=True)
class Built:
    """A Conan package. Its folder holds common/ and development/, or target/."""

    recipe: str
    target: str | None
    reference: str
    """With the recipe's revision and the package id."""
    folder: Path
    cached: bool


def build(inputs: Inputs, targets: Sequence[str]) -> tuple[Built, ...]:
    """Build what the cache lacks of the recipes, for some targets."""
    home = inputs.machine.home / "cache" / "conan"
    home.mkdir(parents=True, exist_ok=True)
    token = _inputs.set(inputs)
    try:
        # A Conan cache takes one writer at a time.
        with FileLock(home / ".lock"), inputs.machine.scratch() as scratch:
            run = _conan(home)
            references = _export(run, inputs, scratch)
            built: dict[str, Built] = {}
            for target in targets:
                for package in _install(run, inputs, references, target, scratch):
                    built.setdefault(package.reference, package)
    finally:
        _inputs.reset(token)
    order = list(inputs.spec.recipes)
    return tuple(sorted(built.values(), key=lambda b: (b.target or "", order.index(b.recipe))))


def stage_package(
    data: Mapping[str, Any], target: str | None, requirements: Sequence[Path], folder: Path
) -> None:
    """What the conanfile calls when Conan has no binary for a package id."""
    inputs, name = _inputs.get(), data["recipe"]["name"]
    with progress.step(f"Build {name}{f' for {target}' if target else ''}"):
        build_id = digest(data, inputs.root_digest(name))
        stage(inputs, inputs.spec.recipes[name], target, requirements, build_id, folder)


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


def _export(run: Callable[..., Any], inputs: Inputs, scratch: Path) -> dict[str, str]:
    """The reference of each package, with its revision."""
    references: dict[str, str] = {}
    for name, recipe in inputs.spec.recipes.items():
        packages = {name: recipe.requires}
        if "target" in recipe.files:
            packages[name + _TARGET_SUFFIX] = (name,)
        for package, requires in packages.items():
            data = inputs.identity(name) | {
                "per_target": package != name,
                "requires": [references[each] for each in requires],
            }
            folder = scratch / package
            folder.mkdir()
            shutil.copyfile(_CONANFILE, folder / "conanfile.py")
            (folder / "conandata.yml").write_text(json.dumps(data, sort_keys=True, indent=1))
            # Conan's versions have two characters or more, and no tilde.
            named = ("--name", package, "--version", f"v{recipe.version.replace('~', '-')}")
            references[package] = run("export", str(folder), *named)["reference"].repr_notime()
    return references


def _install(
    run: Callable[..., Any],
    inputs: Inputs,
    references: Mapping[str, str],
    target: str,
    scratch: Path,
) -> list[Built]:
    recipe_of = {package: package.removesuffix(_TARGET_SUFFIX) for package in references}
    roots = (f"{name}/*:root={inputs.root_digest(recipe)}" for name, recipe in recipe_of.items())
    profile = scratch / "profile"
    profile.write_text("\n".join(["[settings]", "os=Linux", f"gfx={target}", *roots, ""]))
    graph = run(
        *("install", "--build=missing", f"--profile:all={profile}", "--envs-generation=false"),
        *(f"--requires={reference}" for reference in references.values()),
        *(f"--output-folder={scratch}", "--lockfile="),
    )["graph"]
    return [
        Built(
            recipe_of[node["name"]],
            node["settings"].get("gfx"),
            f"{node['ref']}:{node['package_id']}",
            Path(node["package_folder"]),
            cached=node["binary"] != "Build",
        )
        for node in graph.serialize()["nodes"].values()
        if node["name"] in recipe_of
    ]
