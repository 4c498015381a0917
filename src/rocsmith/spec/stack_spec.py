"""A stack with the recipes and images that it names."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from rocsmith.errors import UsageError, suggest
from rocsmith.spec.build_systems import system_of
from rocsmith.spec.recipe import Distribution, Limit, Recipe
from rocsmith.spec.stack import Image, Release, Request, Stack
from rocsmith.spec.working_tree import WorkingTree

_FOR_WHEELS = ("python3-pip", "python3-pytest", "python3-venv")
"""What it takes to install and test a wheel in the base root, and so in an image."""


@dataclass(frozen=True)
class StackSpec:
    """A stack with everything that it names. Recipes come after those they require."""

    stack: Stack
    recipes: Mapping[str, Recipe]
    images: Mapping[str, Image]
    served: Mapping[str, str]
    """Each served target, with the one whose code it runs."""
    trees: Mapping[str, WorkingTree] = field(default_factory=dict)
    """The working tree of each recipe that takes one."""

    @property
    def has_hsa_runtime(self) -> bool:
        """Whether it ships the runtime that lists the cards, and so can hide some of them."""
        return any(recipe.has_hsa_runtime for recipe in self.recipes.values())

    @property
    def targets(self) -> tuple[str, ...]:
        return (*self.release.supported_targets, *self.served)

    @property
    def distributed(self) -> dict[str, Distribution]:
        """The `distribution` of each recipe that has one. It applies only to the prefix /usr."""
        recipes = self.recipes.values() if self.release.prefix == "/usr" else ()
        return {recipe.name: recipe.distribution for recipe in recipes if recipe.distribution}

    @property
    def packages(self) -> dict[str, list[str]]:
        """Maps each package to its recipes, in build order. The main package has the key "".

        A recipe that no package lists goes into the first package that requires it.
        """
        own = {name: (name,) for name in self.distributed}
        apps = {name: (name,) for name in self.release.apps}
        listed = {**own, "": self.release.recipes, **self.release.packages, **apps}
        owners = {r: name for name in (*self.release.packages, *own, *apps) for r in listed[name]}
        for name, recipes in listed.items():
            for recipe in self.closure(member for member in recipes if member in self.recipes):
                owners.setdefault(recipe, name)
        packages = {name: [r for r in self.recipes if owners[r] == name] for name in listed}
        return {name: recipes for name, recipes in packages.items() if recipes or name}

    @property
    def added_packages(self) -> list[str]:
        """The keys of the packages that the stack adds to its base's: the user's own work."""
        own = (*self.release.apps, self.stack.name)
        return [key for key in self.packages if key in own]

    @property
    def added_recipes(self) -> list[str]:
        packages = self.packages
        return [name for key in self.added_packages for name in packages[key]]

    def built_for(self, name: str, chosen: Iterable[str] = ()) -> tuple[str, ...]:
        """Return the targets of a recipe that has one build for several. `chosen` is --gfx."""
        build, targets = self.recipes[name].build, list[str]()
        if build and build.all_targets:
            targets += self.release.supported_targets
        elif build and build.chosen_targets:
            targets += sorted(set(chosen))
        return tuple(target for target in targets if not self.exclusion(name, target))

    def build_root(self, name: str) -> str:
        """Return the name of the root that a recipe is built in."""
        build = self.recipes[name].build
        assert build
        return f"build-{name}" if self._build_packages(name) else build.root

    def _build_packages(self, name: str) -> tuple[str, ...]:
        """Return the packages that a recipe's build needs besides those of its root."""
        if not (build := self.recipes[name].build):
            return ()
        system, present = system_of(build), self.stack.roots[build.root].packages
        wanted = dict.fromkeys((*(system.tools if system else ()), *build.packages))
        return tuple(package for package in wanted if package not in present)

    @property
    def roots(self) -> dict[str, Request]:
        """The stack's roots, and one for each recipe or image that adds packages to its root."""
        roots = dict(self.stack.roots)
        depends = {name for recipe in self.recipes.values() for name in recipe.depends}
        if any(recipe.build and recipe.build.python for recipe in self.recipes.values()):
            depends.update(_FOR_WHEELS)
        if depends:
            roots["base"] = _with_packages(roots["base"], sorted(depends))
        for name, recipe in self.recipes.items():
            if recipe.build and (more := self._build_packages(name)):
                roots[self.build_root(name)] = _with_packages(roots[recipe.build.root], more)
        for name, image in self.images.items():
            if (own := self.image_root(name)) != "base":
                base = roots["base"]
                changes = {"packages": (*base.packages, *image.packages)}
                roots[own] = base.model_copy(
                    update=changes | {"suites": image.suites or base.suites}
                )
        return roots

    def image_root(self, name: str) -> str:
        """Return the name of the root that an image starts from."""
        return f"image-{name}" if self.images[name].packages or self.images[name].suites else "base"

    @property
    def release(self) -> Release:
        if self.stack.release is None:
            raise UsageError(f'The stack {self.stack.name} has no "release", so nothing to build.')
        return self.stack.release

    @property
    def limits(self) -> tuple[Limit, ...]:
        """The known limits of all recipes. A recipe's test is named RECIPE.TEST, like its case."""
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
            for exclusion in self.recipes[other].exclusions:
                if target in exclusion.targets:
                    return (
                        exclusion.why
                        if other == name
                        else f"Its dependency {other} is excluded: {exclusion.why}"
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


def _with_packages(root: Request, more: Iterable[str]) -> Request:
    return root.model_copy(update={"packages": tuple(dict.fromkeys((*root.packages, *more)))})
