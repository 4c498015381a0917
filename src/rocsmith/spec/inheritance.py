"""A stack that builds on another, resolved into one that stands alone."""

from collections.abc import Mapping
from typing import Any

from rocsmith.spec.stack import Stack

_NOT_INHERITED = ("images", "name", "packages", "recipes")


def merged(base: Stack, own: Mapping[str, Any]) -> dict[str, Any]:
    """`own` is the file's data, which has not been checked yet."""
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
        kept = {key: each for key, each in under["release"].items() if key not in _NOT_INHERITED}
        data["release"] = kept | release
        if data["release"]["prefix"] == base.release.prefix:
            data["release"] |= _additions(base, str(own.get("name")), release)
    return data


def _additions(base: Stack, name: str, release: Mapping[str, Any]) -> dict[str, Any]:
    """In one prefix, the base's files must stay in the base's packages."""
    assert base.release
    recipes, packages = release.get("recipes", []), release.get("packages", {})
    if not (isinstance(recipes, list) and isinstance(packages, dict)):
        return {}
    placed = [recipe for each in packages.values() if isinstance(each, list) for recipe in each]
    added = [each for each in recipes if each not in (*base.release.recipes, *placed)]
    return {
        "name": release.get("name") or base.release.name or base.name,
        "recipes": list(base.release.recipes),
        "packages": base.release.packages | ({name: added} if added else {}) | packages,
    }


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}
