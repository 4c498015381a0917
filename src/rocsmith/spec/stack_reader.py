"""Reading a stack with its recipes and images, and checking the references between the files.

All errors are reported at once.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any

from rocsmith.errors import Complaints, UsageError, suggest
from rocsmith.spec.changelog import read_changelog
from rocsmith.spec.document import Document, Model, load
from rocsmith.spec.inheritance import merged
from rocsmith.spec.recipe import Recipe
from rocsmith.spec.recipe_defaults import completed, with_placeholders
from rocsmith.spec.stack import Image, Release, Stack
from rocsmith.spec.stack_spec import StackSpec
from rocsmith.spec.working_tree import WorkingTree, takes
from rocsmith.spec.workloads import suits_own_kernels

if TYPE_CHECKING:
    from rocsmith.spec.project import Project


class StackReader:
    def __init__(self, project: "Project") -> None:
        self._project, self._complaints = project, Complaints()

    def spec(self, name: str) -> StackSpec:
        document, project = self._file(name), self._project
        stack, release = document.value, document.value.release
        if release is None:
            return StackSpec(stack, {}, {}, {})
        for key in ("supported_targets", "served_targets", "default_targets"):
            self._check(document, "target", project.targets.processors, "release", key)
        for key in ("workloads", "executed"):
            self._check(document, "workload", project.named_workloads, "release", key)
        if release.extends:
            self._check(document, "root", stack.roots, "release", "extends", "root")
        documents, images = self._recipes(document, release), self._images(document, release)
        recipes = {
            name: completed(
                self._with_project_paths(recipe_file),
                is_app=name in release.apps,
                roots=frozenset(stack.roots),
            )
            for name, recipe_file in documents.items()
        }
        trees = {
            name: self._tree(documents[name], recipe)
            for name, recipe in recipes.items()
            if recipe.source.tree
        }
        self._complaints.raise_any()
        ordered = {name: recipes[name] for name in _build_order(documents)}
        spec = StackSpec(stack, ordered, images, self._served(document, release, recipes), trees)
        self._check(document, "target", spec.targets, "release", "default_targets")
        self._check_packages(document, spec)
        for recipe_name in spec.distributed:
            self._check_distributed(documents[recipe_name], spec)
        self._complaints.raise_any()
        return spec

    def _file(self, name: str, *above: str) -> Document[Stack]:
        """Read a stack, merged with its base. `above` names the stacks that are based on it."""
        stacks = self._project.stacks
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
            return merged(self._file(base, *above, name).value, raw.value, self._closure)

        document = load(stacks[name], Stack, complete)
        if document.value.name != name:
            self._refuse(document, f'"name" should be "{name}", as the file is called.', "name")
        return document

    def _closure(self, names: Sequence[str]) -> list[Recipe]:
        """See `inheritance.Closure`. A recipe's errors are reported when the stack reads it."""
        files, waiting = self._project.files_like("recipes/*/recipe.yaml"), list(names)
        recipes = []
        for name in waiting:
            with suppress(KeyError, UsageError):
                recipes.append(load(files.pop(name), Recipe, with_placeholders).value)
                waiting += recipes[-1].requires
        return recipes

    def _tree(self, document: Document[Recipe], recipe: Recipe) -> WorkingTree:
        tree = WorkingTree.of(self._project.folder, recipe.name, recipe.source.tree)
        for pattern in recipe.source.tree:
            if not any(takes(pattern, path) for path in tree.files):
                ignored = ", or git ignores it" if (tree.top / pattern).exists() else ""
                self._refuse(document, f"the project has no file in {pattern}{ignored}.", "source")
        return tree

    def _served(
        self, stack: Document[Stack], release: Release, recipes: Mapping[str, Recipe]
    ) -> dict[str, str]:
        """Map each served target to the one whose code it runs.

        That needs the other target to be supported, and the stack to ship its own HSA runtime.
        """
        served, has_runtime = {}, any(recipe.has_hsa_runtime for recipe in recipes.values())
        for index, name in enumerate(release.served_targets):
            processor = self._project.targets.processors[name]
            if why := processor.runs_no_other_code:
                message = f"no other target's code is sound on {name}. {why}"
                self._refuse(stack, message, "release", "served_targets", index)
            other, supported = processor.runs_code_of or "", release.supported_targets
            if has_runtime and other in supported and name not in supported:
                served[name] = other
        return served

    def _images(self, stack: Document[Stack], release: Release) -> dict[str, Image]:
        files, images = self._project.files_like("containers/*.yaml"), {}
        for key in ("image", "images"):
            self._check(stack, "image", files, "release", key)
        for name in (name for name in (release.image, *release.images) if name and name in files):
            with self._complaints.gathering():
                document = load(files[name], Image)
                images[name] = image = document.value
                self._check(document, "suite", stack.value.suites, "suites")
                named: dict[tuple[str, ...], str] = {
                    ("files", k): v for k, v in image.files.items()
                }
                for place, file in (named | {("python",): image.python or "."}).items():
                    if not self._project.path(file).exists():
                        self._refuse(document, f"the project has no {file}.", *place)
        return images

    def _recipes(self, stack: Document[Stack], release: Release) -> dict[str, Document[Recipe]]:
        files, documents = self._project.files_like("recipes/*/recipe.yaml"), {}
        for key in ("recipes", "apps"):
            self._check(stack, "recipe", files, "release", key)
        for package in release.packages:
            self._check(stack, "recipe", files, "release", "packages", package)
        waiting = [
            *release.recipes,
            *release.apps,
            *(name for members in release.packages.values() for name in members),
        ]
        unread = set(files)
        while waiting:
            if (name := waiting.pop(0)) in unread:
                unread.remove(name)
                with self._complaints.gathering():
                    documents[name] = document = load(files[name], Recipe, with_placeholders)
                    waiting += document.value.requires
                    self._check(document, "recipe", files, "requires")
                    self._check_recipe(document, name, stack.value)
        return documents

    def _with_project_paths(self, document: Document[Recipe]) -> Recipe:
        """Resolve the recipe's file names, which are relative to its folder or to the project."""
        recipe, found = document.value, {}

        def located(file: str, *place: str | int) -> str:
            places = (f"recipes/{recipe.name}/{file}", file)
            if not (path := next((p for p in places if self._project.path(p).is_file()), None)):
                self._refuse(document, f"the project has neither {' nor '.join(places)}.", *place)
            return path or file

        for key in ("patches", "archives"):
            found[key] = tuple(
                source.model_copy(update={"file": located(source.file, "source", key, index)})
                if source.file
                else source
                for index, source in enumerate(getattr(recipe.source, key))
            )
        named = recipe.source.files
        if unlocked := [entry for entry in named if self._is_folder_or_glob(entry)]:
            found["files"] = tuple(entry for entry in named if entry not in unlocked)
            found["tree"] = (*recipe.source.tree, *unlocked)
        changes: dict[str, Model] = {"source": recipe.source.model_copy(update=found)}
        if own := recipe.distribution:
            files = {
                key: located(file, "distribution", key) for key, file in own.project_files.items()
            }
            changes["distribution"] = own.model_copy(update=files)
        return recipe.model_copy(update=changes)

    def _is_folder_or_glob(self, entry: str) -> bool:
        is_wild = any(wildcard in entry for wildcard in "*?[")
        is_folder = (self._project.folder / entry).is_dir()
        return is_folder or (is_wild and not self._project.path(entry).is_file())

    def _check_recipe(self, document: Document[Recipe], name: str, stack: Stack) -> None:
        recipe, workloads = document.value, self._project.named_workloads
        if recipe.name != name:
            self._refuse(document, f'"name" should be "{name}", as the folder is called.', "name")
        is_app = bool(stack.release and name in stack.release.apps)
        build = completed(recipe, is_app=is_app, roots=frozenset(stack.roots)).build
        if build and build.root not in stack.roots:
            self._check(document, "root", stack.roots, "build", "root")
        for key in ("repairs", "exclusions"):
            for index in range(len(getattr(recipe, key))):
                self._check(
                    document, "target", self._project.targets.processors, key, index, "targets"
                )
        for index in range(len(recipe.repairs)):
            self._check(document, "workload", workloads, "repairs", index, "shown_by")
        for index in range(len(recipe.limits)):
            self._check(
                document, "workload", [*workloads, *recipe.tests], "limits", index, "workload"
            )
        for title, test in ((t, test) for t, test in recipe.tests.items() if test.workload):
            self._check(document, "workload", workloads, "tests", title, "workload")
            if not all(map(suits_own_kernels, workloads.get(str(test.workload), ()))):
                message = "modules compute a plain 2-D conv, or an LSTM of one layer, in fp32."
                self._refuse(document, message, "tests", title, "workload")
        self._check_source(document, stack)

    def _check_source(self, document: Document[Recipe], stack: Stack) -> None:
        source = document.value.source
        for key in ("debian", "debian_sources"):
            for index, package in enumerate(getattr(source, key)):
                if (suite := package.partition("/")[2]) and suite not in stack.suites:
                    message = f'unknown suite "{suite}". {suggest(suite, stack.suites)}'
                    self._refuse(document, message, "source", key, index)
        for index, file in enumerate(source.files):
            if not (self._project.path(file).is_file() or self._is_folder_or_glob(file)):
                self._refuse(document, f"the project has no file {file}.", "source", "files", index)

    def _check_packages(self, document: Document[Stack], spec: StackSpec) -> None:
        earlier: set[str] = set()
        for name, recipes in spec.packages.items():
            clashes = f"-{name}".endswith("-dev") or "gfx" in name
            earlier.update(recipes)
            is_named_twice = name in spec.distributed or name in spec.release.apps
            if name in spec.release.packages and (clashes or is_named_twice):
                message = f'"{name}" would clash with the name of another package.'
            elif not recipes:
                message = "another package has these recipes already."
            elif later := [needed for needed in spec.closure(recipes) if needed not in earlier]:
                message = f"this needs {later[0]}, so that must be in an earlier package."
            else:
                continue
            self._refuse(document, message, "release", "packages", name)

    def _check_distributed(self, document: Document[Recipe], spec: StackSpec) -> None:
        recipe = spec.recipes[document.value.name]
        for name in spec.packages[recipe.name]:
            if not spec.recipes[name].stands_alone or spec.recipes[name].per_target:
                message = f"{name} must have one build, and no binary package, repair or defaults."
                self._refuse(document, message, "distribution")
        with self._complaints.gathering():
            read_changelog(self._project.path(spec.distributed[recipe.name].changelog), recipe)

    def _refuse(self, document: Document[Any], message: str, *location: str | int) -> None:
        self._complaints.add(document.error(message, *location))

    def _check(
        self, document: Document[Any], kind: str, known: Collection[str], *location: str | int
    ) -> None:
        """Report each name at a location in the document that is not in `known`."""
        value: Any = document.value
        for step in location:
            value = getattr(value, str(step)) if isinstance(value, Model) else value[step]
        for index, name in enumerate([value] if isinstance(value, str) else value or ()):
            if name not in known:
                message = f'unknown {kind} "{name}". {suggest(name, known)}'
                self._refuse(document, message, *location, index)


def _build_order(documents: Mapping[str, Document[Recipe]]) -> list[str]:
    graph = {name: document.value.requires for name, document in documents.items()}
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        cycle = error.args[1]
        message = f"recipes require each other: {' -> '.join(reversed(cycle))}."
        raise documents[cycle[0]].error(message, "requires") from None
