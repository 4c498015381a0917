"""Noticing that a project's version has moved on without its recipe."""

from collections.abc import Iterator

from rocsmith.apps.describing.folder import describe
from rocsmith.apps.describing.spelling import SPELLINGS
from rocsmith.errors import UsageError
from rocsmith.findings import Finding, finding
from rocsmith.lock.stack import LockedStack


def outdated_versions(stack: LockedStack) -> Iterator[Finding]:
    """Warn about each app that is the whole working tree, and has another version than it."""
    for recipe in (stack.spec.recipes[name] for name in stack.spec.release.apps):
        system = recipe.build.system if recipe.build else None
        if recipe.source.tree != (".",) or not system or system.folder:
            continue
        try:
            candidates = describe(stack.project.folder).candidates
        except UsageError:
            continue
        stated = (guess for guess in candidates if guess.key == "version")
        spelt = ((SPELLINGS["version"](guess.value), guess.reason) for guess in stated)
        version, origin = next((pair for pair in spelt if pair[0]), (None, ""))
        if version and version not in {recipe.version, recipe.version.partition("+")[0]}:
            detail = f"The recipe {recipe.name} has {recipe.version}, and not {version} {origin}."
            yield finding("version-differs", detail)
