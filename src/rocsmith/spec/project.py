"""Where the YAML lives, and the checks that reach from one file to another."""

import functools
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from rocsmith.errors import UsageError, suggest
from rocsmith.knowledge import PACKAGE
from rocsmith.spec.document import Document, Model, load
from rocsmith.spec.inheritance import merged
from rocsmith.spec.recipe import Limit, Recipe
from rocsmith.spec.stack import Image, Release, Request, Stack
from rocsmith.spec.targets import Targets
from rocsmith.spec.workloads import Workload, WorkloadList, suits_own_kernels

FOLDERS = ("recipes", "lockfiles", "kernels", "containers")
DEFAULT_STACK = "rocm-7.2"

# A wheel carries the folders as package data. A checkout has them at its top.
BUNDLED = PACKAGE / "data" if (PACKAGE / "data").is_dir() else PACKAGE.parents[1]


@dataclass(frozen=True)
class StackSpec:
    """A stack with everything that it names. Recipes come after those they require."""

    stack: Stack
    recipes: Mapping[str, Recipe]
    images: Mapping[str, Image]
    served: Mapping[str, str]
    """Each served target, with the one whose code it runs."""

    @property
    def targets(self) -> tuple[str, ...]:
        return (*self.release.supported_targets, *self.served)

    @property
    def packages(self) -> dict[str, list[str]]:
        """The recipes of each package, after those it needs. The stack's own has the key "".

        A recipe that `release.packages` does not name goes with the first that requires it.
        """
        listed = self.release.packages
        owners = {recipe: name for name, recipes in listed.items() for recipe in recipes}
        for name, recipes in {"": self.release.recipes, **listed}.items():
            for recipe in self.closure(each for each in recipes if each in self.recipes):
                owners.setdefault(recipe, name)
        return {name: [r for r in self.recipes if owners[r] == name] for name in ("", *listed)}

    @property
    def roots(self) -> dict[str, Request]:
        """The stack's roots, and one for each image that has a base of its own."""
        roots = dict(self.stack.roots)
        for name, image in self.images.items():
            if (own := self.image_root(name)) != "base":
                base = roots["base"]
                changes = {"packages": (*base.packages, *image.packages)}
                roots[own] = base.model_copy(
                    update=changes | {"suites": image.suites or base.suites}
                )
        return roots

    def image_root(self, name: str) -> str:
        return f"image-{name}" if self.images[name].packages or self.images[name].suites else "base"

    @property
    def release(self) -> Release:
        if self.stack.release is None:
            raise UsageError(f'The stack {self.stack.name} has no "release", so nothing to build.')
        return self.stack.release

    @property
    def limits(self) -> tuple[Limit, ...]:
        """A limit of a recipe's test has the name of that test's case."""
        return tuple(
            limit.model_copy(update={"workload": f"{recipe.name}.{limit.workload}"})
            if limit.workload in recipe.tests
            else limit
            for recipe in self.recipes.values()
            for limit in recipe.limits
        )

    def exclusion(self, name: str, target: str) -> str | None:
        """Return why a recipe is not built for a target. A build per target inherits exclusions."""
        recipe, target = self.recipes[name], self.served.get(target, target)
        for other in self.closure([name]) if recipe.per_target else [name]:
            for each in self.recipes[other].exclusions:
                if target in each.targets:
                    return (
                        each.why
                        if other == name
                        else f"Its dependency {other} is excluded: {each.why}"
                    )
        return None

    def closure(self, names: Iterable[str]) -> list[str]:
        """Return some recipes and those they require, in build order."""
        wanted, waiting = set(), list(names)
        while waiting:
            if (name := waiting.pop()) not in wanted:
                wanted.add(name)
                waiting += self.recipes[name].requires
        return [name for name in self.recipes if name in wanted]

    def only(self, names: Iterable[str]) -> "StackSpec":
        """Keep only some recipes and those they require."""
        wanted = set(names)
        for name in sorted(wanted - self.recipes.keys()):
            message = f'{self.stack.name} has no recipe "{name}". {suggest(name, self.recipes)}'
            raise UsageError(message)
        return replace(self, recipes={name: self.recipes[name] for name in self.closure(wanted)})


@dataclass(frozen=True)
class Project:
    """A folder of recipes. A file that it lacks is taken from those that rocsmith carries."""

    folder: Path

    @classmethod
    def at(cls, folder: Path) -> "Project":
        """Return the project that encloses a folder, or else the one that rocsmith carries."""
        above = (folder, *folder.parents)
        return cls(next((f for f in above if os.path.isdir(f / "recipes/stacks")), BUNDLED))  # noqa: PTH112

    def path(self, relative: str) -> Path:
        own, bundled = self.folder / relative, BUNDLED / relative
        return bundled if bundled.exists() and not own.exists() else own

    @functools.cached_property
    def targets(self) -> Targets:
        return load(self.path("kernels/targets.yaml"), Targets).value

    @property
    def stacks(self) -> dict[str, Path]:
        return self._files("recipes/stacks/*.yaml")

    def stack(self, name: str) -> StackSpec:
        document = self.stack_file(name)
        stack, release = document.value, document.value.release
        if release is None:
            return StackSpec(stack, {}, {}, {})
        for key in ("supported_targets", "served_targets"):
            _check(document, "target", self.targets.processors, "release", key)
        for key in ("workloads", "executed"):
            _check(document, "workload", self.named_workloads, "release", key)
        if release.extends:
            _check(document, "root", stack.roots, "release", "extends", "root")
        recipes, images = self._recipes(document, release), self._images(document, release)
        spec = StackSpec(stack, recipes, images, self._served(document, release, recipes))
        _check(document, "target", spec.targets, "release", "default_targets")
        _check_packages(document, spec)
        return spec

    def stack_file(self, name: str, *above: str) -> Document[Stack]:
        """Read a stack with what it takes from its base. `above` are those that build on it."""
        stacks = self.stacks
        if name not in stacks:
            raise UsageError(f'Unknown stack "{name}". {suggest(name, stacks)}')

        def complete(raw: Document[Any]) -> object:
            base = raw.value.get("based_on") if isinstance(raw.value, dict) else None
            if not isinstance(base, str):
                return raw.value
            if base not in stacks:
                raise raw.error(f'unknown stack "{base}". {suggest(base, stacks)}', "based_on")
            if base in (*above, name):
                raise raw.error(f"{name} and {base} build on each other.", "based_on")
            return merged(self.stack_file(base, *above, name).value, raw.value)

        document = load(stacks[name], Stack, complete)
        if document.value.name != name:
            raise document.error(f'"name" should be "{name}", as the file is called.', "name")
        return document

    def _served(
        self, stack: Document[Stack], release: Release, recipes: Mapping[str, Recipe]
    ) -> dict[str, str]:
        """A target is served only while the stack has its code, and a runtime of its own."""
        served, has_runtime = {}, any(each.has_hsa_runtime for each in recipes.values())
        for index, name in enumerate(release.served_targets):
            processor = self.targets.processors[name]
            if why := processor.runs_no_other_code:
                message = f"no other target's code is sound on {name}. {why}"
                raise stack.error(message, "release", "served_targets", index)
            other, supported = processor.runs_code_of or "", release.supported_targets
            if has_runtime and other in supported and name not in supported:
                served[name] = other
        return served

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
        """Return the workloads that some names stand for, each once. `read` allows files too."""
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
        files = self._files("kernels/workloads/*.yaml")
        return {name: load(path, WorkloadList) for name, path in files.items()}

    @functools.cached_property
    def named_workloads(self) -> Mapping[str, tuple[Workload, ...]]:
        documents = self.workload_lists
        named = {name: document.value.workloads for name, document in documents.items()}
        for document in documents.values():
            for index, workload in enumerate(document.value.workloads):
                if named.setdefault(workload.name, (workload,)) != (workload,):
                    message = f'"{workload.name}" already names a workload or a list. Rename it.'
                    raise document.error(message, "workloads", index, "name")
        return named

    def _files(self, pattern: str) -> dict[str, Path]:
        paths = (path for top in (BUNDLED, self.folder) for path in sorted(top.glob(pattern)))
        return {(p.parent.name if p.name == "recipe.yaml" else p.stem): p for p in paths}

    def _images(self, stack: Document[Stack], release: Release) -> dict[str, Image]:
        files, images = self._files("containers/*.yaml"), {}
        for key in ("image", "images"):
            _check(stack, "image", files, "release", key)
        for name in filter(None, (release.image, *release.images)):
            document = load(files[name], Image)
            images[name] = image = document.value
            _check(document, "suite", stack.value.suites, "suites")
            named: dict[tuple[str, ...], str] = {("files", at): f for at, f in image.files.items()}
            for place, file in (named | {("python",): image.python or "."}).items():
                if not self.path(file).exists():
                    raise document.error(f"the project has no {file}.", *place)
        return images

    def _recipes(self, stack: Document[Stack], release: Release) -> dict[str, Recipe]:
        files = self._files("recipes/*/recipe.yaml")
        _check(stack, "recipe", files, "release", "recipes")
        for package in release.packages:
            _check(stack, "recipe", files, "release", "packages", package)
        documents: dict[str, Document[Recipe]] = {}
        waiting = [*release.recipes, *(r for each in release.packages.values() for r in each)]
        while waiting:
            name = waiting.pop(0)
            if name not in documents:
                documents[name] = document = load(files[name], Recipe)
                _check(document, "recipe", files, "requires")
                self._check_recipe(document, name, stack.value)
                waiting += document.value.requires
        graph = {name: document.value.requires for name, document in documents.items()}
        try:
            order = list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            cycle = error.args[1]
            message = f"recipes require each other: {' -> '.join(reversed(cycle))}."
            raise documents[cycle[0]].error(message, "requires") from None
        return {name: self._with_project_paths(documents[name]) for name in order}

    def _with_project_paths(self, document: Document[Recipe]) -> Recipe:
        """A patch or an archive may be named from the recipe's folder, or from the project's."""
        recipe, found = document.value, {}
        for key in ("patches", "archives"):
            entries = list(getattr(recipe.source, key))
            for index, entry in ((i, each) for i, each in enumerate(entries) if each.file):
                places = (f"recipes/{recipe.name}/{entry.file}", entry.file)
                if not (file := next((p for p in places if self.path(p).is_file()), None)):
                    message = f"the project has neither {places[0]} nor {places[1]}."
                    raise document.error(message, "source", key, index)
                entries[index] = entry.model_copy(update={"file": file})
            found[key] = tuple(entries)
        return recipe.model_copy(update={"source": recipe.source.model_copy(update=found)})

    def _check_recipe(self, document: Document[Recipe], name: str, stack: Stack) -> None:
        recipe = document.value
        if recipe.name != name:
            raise document.error(f'"name" should be "{name}", as the folder is called.', "name")
        if recipe.build:
            _check(document, "root", stack.roots, "build", "root")
        for key in ("repairs", "exclusions"):
            for index in range(len(getattr(recipe, key))):
                _check(document, "target", self.targets.processors, key, index, "targets")
        for index in range(len(recipe.limits)):
            known = [*self.named_workloads, *recipe.tests]
            _check(document, "workload", known, "limits", index, "workload")
        for title, test in ((t, test) for t, test in recipe.tests.items() if test.workload):
            _check(document, "workload", self.named_workloads, "tests", title, "workload")
            if not all(map(suits_own_kernels, self.workloads([str(test.workload)]))):
                message = "modules compute a plain 2-D conv, or an LSTM of one layer, in fp32."
                raise document.error(message, "tests", title, "workload")
        self._check_source(document, stack)

    def _check_source(self, document: Document[Recipe], stack: Stack) -> None:
        recipe = document.value
        for key in ("debian", "debian_sources"):
            for index, package in enumerate(getattr(recipe.source, key)):
                if (suite := package.partition("/")[2]) and suite not in stack.suites:
                    message = f'unknown suite "{suite}". {suggest(suite, stack.suites)}'
                    raise document.error(message, "source", key, index)
        for index, file in enumerate(recipe.source.files):
            if not self.path(file).is_file():
                raise document.error(f"the project has no file {file}.", "source", "files", index)


def copy_bundled(folder: Path) -> tuple[list[str], list[str]]:
    """Start a project. Returns the files that were written, and those that were there."""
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


def _check_packages(document: Document[Stack], spec: StackSpec) -> None:
    earlier: set[str] = set()
    for name, recipes in spec.packages.items():
        place = ("release", "packages", name)
        if name == "dev" or name.endswith("-dev") or "gfx" in name:
            raise document.error(f'"{name}" would clash with the name of another package.', *place)
        if name and not recipes:
            raise document.error("another package has these recipes already.", *place)
        earlier.update(recipes)
        if later := [each for each in spec.closure(recipes) if each not in earlier]:
            message = (
                f"{name or 'the stack'} needs {later[0]}, so that must be in an earlier package."
            )
            raise document.error(message, *place)


def _check(
    document: Document[Any], kind: str, known: Collection[str], *location: str | int
) -> None:
    """Refuse the name, or any of the names, at a location unless it is known."""
    value: Any = document.value
    for step in location:
        value = getattr(value, str(step)) if isinstance(value, Model) else value[step]
    for index, name in enumerate([value] if isinstance(value, str) else value or ()):
        if name not in known:
            message = f'unknown {kind} "{name}". {suggest(name, known)}'
            raise document.error(message, *location, index)
