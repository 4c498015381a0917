"""Explaining why a build is not cached, by comparing it with a note of its last run.

The notes never decide what is built.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rocsmith.atomic import replacing
from rocsmith.build.plan import BuildNode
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
    "targets": "it is built for other targets",
    "keeps_build": "its tests need other files",
    "served": "the stack serves other targets",
    "one_target_at_a_time": 'the stack\'s "one_target_at_a_time" has changed',
    "epoch": "the lock has another date",
    "tools": "the tools that it uses have changed",
    "format": "rocsmith compiles in another way",
    "builder": "rocsmith has changed",
}


def remember(cache: ResultCache, stack: str, node: BuildNode) -> None:
    """Note what a build that has just finished depended on."""
    note, text = _note(cache, stack, node), json.dumps(node.identity, sort_keys=True)
    if not note.exists() or note.read_text() != text:
        with replacing(note) as partial:
            partial.write_text(text)


def explain(
    cache: ResultCache, stack: str, node: BuildNode, unstaged: Sequence[BuildNode] = ()
) -> tuple[str, ...]:
    """Return the reasons for a build. `unstaged` are its requirements that the cache lacks."""
    if not (note := _note(cache, stack, node)).exists():
        return (f"it has not been built{f' for {node.target_name}' if node.target else ''} yet",)
    try:
        changes = tuple(_changes(json.loads(note.read_text()), node.identity))
    except (ValueError, LookupError, AttributeError):  # Another rocsmith wrote the note.
        return (_WHOLE["builder"],)
    missing = tuple(f"it requires {other.title}, which is not cached" for other in unstaged)
    return changes or missing or ("it is no longer in the cache",)


def _note(cache: ResultCache, stack: str, node: BuildNode) -> Path:
    return cache.top / "last-builds" / stack / f"{node.recipe}_{node.target_name or 'shared'}.json"


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for kind, words in _BY_NAME.items():
        for key in sorted(old[kind].keys() | new[kind].keys()):
            if old[kind].get(key) != new[kind].get(key):
                yield f"{words.format(key)} has changed"
    yield from (words for key, words in _WHOLE.items() if old[key] != new[key])
