"""Merging a stack with the one that it is `based_on`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rocsmith.spec.recipe import Recipe
from rocsmith.spec.stack import Stack

_NOT_INHERITED = ("apps", "images", "name", "packages", "recipes", "versioned_by")

Closure = Callable[[Sequence[str]], list[Recipe]]
"""Reads some recipes, and then those that they require. One that cannot be read is left out."""


def merged(base: Stack, own: Mapping[str, Any], closure: Closure) -> dict[str, Any]:
    """Return a stack's data, completed from its base. `own` has not been validated yet."""
    under = base.model_dump(mode="json", exclude_unset=True, exclude={"name", "based_on"})
    data = under | dict(own)
    for key in ("suites", "roots"):
        if isinstance(own.get(key), dict):
            data[key] = under[key] | own[key]
    for name, suite in _mapping(own.get("suites")).items():
        if name in base.suites and isinstance(suite, dict):
            data["suites"][name] = _extended(under["suites"][name], suite, "only_sources")
    for name, root in _mapping(own.get("roots")).items():
        if name in base.roots and isinstance(root, dict) and "suites" not in root:
            data["roots"][name] = _extended(
                under["roots"][name], root, "packages", "without_depends", "archives"
            )
    if base.release and isinstance(release := own.get("release", {}), dict):
        kept = {key: value for key, value in under["release"].items() if key not in _NOT_INHERITED}
        data["release"] = kept | release
        if data["release"]["prefix"] == base.release.prefix:
            data["release"] |= _additions(base, str(own.get("name")), release, closure)
        else:
            data["release"] |= _on_its_own(release, closure) | release
    return data


def _extended(base: Mapping[str, Any], own: Mapping[str, Any], *lists: str) -> dict[str, Any]:
    """Return `base` with the keys of `own`. Those named in `lists` are added to."""
    data = {**base, **own}
    for key in lists:
        if isinstance(more := own.get(key), list):
            data[key] = [*base.get(key, ()), *more]
    return data


def _additions(
    base: Stack, name: str, release: Mapping[str, Any], closure: Closure
) -> dict[str, Any]:
    """Return the release keys for a stack that shares its base's prefix.

    The base's files must stay in the base's packages, so new recipes get a package of their own.
    """
    assert base.release
    recipes, packages = release.get("recipes", []), release.get("packages", {})
    apps = release.get("apps", [])
    if not (isinstance(recipes, list) and isinstance(packages, dict) and isinstance(apps, list)):
        return {}
    placed = [recipe for members in packages.values() for recipe in _names(members)]
    added = [recipe for recipe in recipes if recipe not in (*base.release.recipes, *placed)]
    inherited = base.release.packages
    if apps:
        needed = {recipe.name for recipe in closure(_names([*apps, *added, *placed]))}
        inherited = {key: members for key, members in inherited.items() if needed & set(members)}
    keys: dict[str, Any] = {
        "name": release.get("name") or base.release.name or base.name,
        "recipes": list(base.release.recipes),
        "apps": [*base.release.apps, *apps],
        "packages": inherited | ({name: added} if added else {}) | packages,
    }
    if added and "version" not in release:
        if "name" in release:
            return _described_by(closure(_names(added)[:1])) | dict(release) | keys
        keys["versioned_by"] = added[0]
    return keys


def _on_its_own(release: Mapping[str, Any], closure: Closure) -> dict[str, Any]:
    """Return the defaults of a stack with a prefix of its own, which has only its own recipes."""
    members = (names for names in _mapping(release.get("packages")).values())
    listed = [name for names in (release.get("recipes"), *members) for name in _names(names)]
    recipes = closure([*_names(release.get("apps")), *listed])
    keys = {} if "version" in release else _described_by(recipes)
    if not any(recipe.ships("libMIOpen") for recipe in recipes):
        keys["workloads"] = []
    return keys


def _described_by(recipes: Sequence[Recipe]) -> dict[str, Any]:
    if not recipes:
        return {}
    first = recipes[0]
    return {"version": first.version, "revision": first.revision, "summary": first.description}


def _names(value: object) -> list[str]:
    return [name for name in value if isinstance(name, str)] if isinstance(value, list) else []


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}
