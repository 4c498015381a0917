"""Why a recipe is built again: how its inputs differ from those of its last build.

These notes only explain. Conan alone decides what is built.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rocsmith.atomic import replacing
from rocsmith.engine.cache import ResultCache

_BY_NAME = {
    "files": "{}",
    "sources": "the source {}",
    "recipe": 'its "{}"',
    "requires": "it requires {}, which",
}
_WHOLE = {
    "roots": "its roots have other packages",
    "prefix": "the stack has another prefix",
    "relocated": 'the stack\'s "extends" has changed',
    "target": "the target has other variants",
    "epoch": "the lock has another date",
    "builder": "rocsmith or its toolbox has changed",
}


def remember(
    cache: ResultCache, stack: str, recipe: str, target: str | None, used: Mapping[str, Any]
) -> None:
    note, text = _note(cache, stack, recipe, target), json.dumps(used, sort_keys=True)
    if not note.exists() or note.read_text() != text:
        with replacing(note) as partial:
            partial.write_text(text)


def explain(
    cache: ResultCache, stack: str, recipe: str, target: str | None, now: Mapping[str, Any]
) -> tuple[str, ...]:
    if not (note := _note(cache, stack, recipe, target)).exists():
        return (f"it has not been built{f' for {target}' if target else ''} yet",)
    try:
        return tuple(_changes(json.loads(note.read_text()), now)) or (
            "it is no longer in the cache",
        )
    except (ValueError, LookupError, AttributeError):  # Another rocsmith wrote the note.
        return (_WHOLE["builder"],)


def _note(cache: ResultCache, stack: str, recipe: str, target: str | None) -> Path:
    folder = cache.top / "last-builds" / stack
    return folder / f"{recipe}_{target or 'shared'}.json"


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for kind, words in _BY_NAME.items():
        for key in sorted(old[kind].keys() | new[kind].keys()):
            if old[kind].get(key) != new[kind].get(key):
                yield f"{words.format(key)} has changed"
    yield from (words for key, words in _WHOLE.items() if old[key] != new[key])
