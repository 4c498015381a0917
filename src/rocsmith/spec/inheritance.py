"""Merging a stack with the one that it is `based_on`."""

from collections.abc import Mapping
from typing import Any

from rocsmith.spec.stack import Stack

_NOT_INHERITED = ("images", "name", "packages", "recipes")


def merged(base: Stack, own: Mapping[str, Any]) -> dict[str, Any]:
    """Return a stack's data, completed from its base. `own` has not been validated yet."""
    under = base.model_dump(mode="json", exclude_unset=True, exclude={"name", "based_on"})
    data = under | dict(own)
    for key in ("suites", "roots"):
        if isinstance(own.get(key), dict):
            data[key] = under[key] | own[key]
    for name, suite in _mapping(own.get("suites")).items():
        if name in base.suites and isinstance(suite, dict):
            data["suites"][name] = under["suites"][name] | suite
            if isinstance(more := suite.get("only_sources"), list):
                data["suites"][name]["only_sources"] = [*base.suites[name].only_sources, *more]
    if base.release and isinstance(release := own.get("release", {}), dict):
        kept = {key: value for key, value in under["release"].items() if key not in _NOT_INHERITED}
        data["release"] = kept | release
        if data["release"]["prefix"] == base.release.prefix:
            data["release"] |= _additions(base, str(own.get("name")), release)
    return data


def _additions(base: Stack, name: str, release: Mapping[str, Any]) -> dict[str, Any]:
    """Return the release keys for a stack that shares its base's prefix.

    The base's files must stay in the base's packages, so new recipes get a package of their own.
    """
    assert base.release
    recipes, packages = release.get("recipes", []), release.get("packages", {})
    if not (isinstance(recipes, list) and isinstance(packages, dict)):
        return {}
    placed = [
        recipe for members in packages.values() if isinstance(members, list) for recipe in members
    ]
    added = [recipe for recipe in recipes if recipe not in (*base.release.recipes, *placed)]
    return {
        "name": release.get("name") or base.release.name or base.name,
        "recipes": list(base.release.recipes),
        "packages": base.release.packages | ({name: added} if added else {}) | packages,
    }


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}
