"""What a recipe gets without saying so: its placeholders, its files, and an app's way to build."""

from typing import Any

from rocsmith.spec.build import Build
from rocsmith.spec.build_systems.python import SITE
from rocsmith.spec.document import Document
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import Part, Recipe, Selection

APPS_ROOT = "apps"

_SHELL_OR_PROSE = frozenset({"script", "run", "summary", "why", "loses", "description"})
_SET_BY_THE_BUILD = frozenset({"options", "environment"})
"""Under `build`, {lib} in these is the $LIBDIR of the build, which a source package may change."""

_FOR_BUILDS = ("usr/include/*", "*/cmake/*", "*/pkgconfig/*", "*.a")
_LINKER_NAMES = (f"usr/{LIBRARIES}/lib*.so", "usr/lib/lib*.so", "usr/lib64/lib*.so")


def with_placeholders(raw: Document[Any]) -> object:
    """Return a recipe's data with {version} and {lib} replaced. It has not been validated yet."""

    def replaced(value: object, place: tuple[str, ...], version: object) -> object:
        if _SHELL_OR_PROSE.intersection(place[-1:]):
            return value
        if isinstance(value, list):
            return [replaced(item, place, version) for item in value]
        if isinstance(value, dict):
            own = value.get("version") if place[:1] == ("source",) else None
            version = own if isinstance(own, str) else version
            return {
                replaced(key, place, version): replaced(item, (*place, key), version)
                for key, item in value.items()
            }
        if not isinstance(value, str):
            return value
        is_the_builds = place[:1] == ("build",) and _SET_BY_THE_BUILD.intersection(place)
        text = value if is_the_builds else value.replace("{lib}", LIBRARIES)
        return text.replace("{version}", str(version))

    data = raw.value
    return replaced(data, (), data.get("version")) if isinstance(data, dict) else data


def completed(recipe: Recipe, *, is_app: bool, roots: frozenset[str]) -> Recipe:
    """Fill in the keys whose defaults depend on the recipe's other keys, or on its stack."""
    if not (build := recipe.build):
        return recipe
    if is_app:
        given, usual = build.model_fields_set, dict[str, object]()
        if "root" not in given and APPS_ROOT in roots:
            usual["root"] = APPS_ROOT
        if not (build.per_target or build.all_targets or "chosen_targets" in given):
            usual["chosen_targets"] = True
        recipe = recipe.model_copy(update={"build": build.model_copy(update=usual)})
    if build.python:
        recipe = _with_python(recipe)
    if "files" in recipe.model_fields_set:
        return recipe
    return recipe.model_copy(update={"files": _installed_files(build, is_app=is_app)})


def _with_python(recipe: Recipe) -> Recipe:
    """Add Python to `depends`, and `depends` to the build's root, in which the suite runs.

    A release's snapshot has completed recipes, so a second call must change nothing.
    """
    assert recipe.build
    depends = tuple(dict.fromkeys(("python3", *recipe.depends)))
    packages = tuple(dict.fromkeys((*recipe.build.packages, *depends)))
    return recipe.model_copy(
        update={
            "build": recipe.build.model_copy(update={"packages": packages}),
            "depends": depends,
        }
    )


def _installed_files(build: Build, *, is_app: bool) -> dict[Part, tuple[Selection, ...]]:
    """Return the patterns that ship all that a build installs, with a development package.

    Only an app must install something. Another recipe may exist for its tests alone.
    """
    files: dict[Part, tuple[Selection, ...]] = {
        "common": (
            Selection(match="usr", exclude=_FOR_BUILDS, links=False, optional=True),
            Selection(match="usr", exclude=(*_FOR_BUILDS, *_LINKER_NAMES), optional=True),
        ),
        "development": (Selection(match="usr", optional=not is_app),),
    }
    if build.python:
        files["common"] = (Selection(match=f"usr/{SITE}"), *files["common"])
    if build.per_target:
        return {"target": (Selection(match=f"usr/{LIBRARIES}/{{gfx}}"),), **files}
    return files
