"""Cache keys. A key is made from a function and its arguments, so neither can be left out."""

import hashlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from rocsmith.engine.code import code_digest
from rocsmith.formats.tree import content_digest
from rocsmith.hashing import digest, sha256


@dataclass(frozen=True)
class HashedPath:
    """A file or folder outside the cache, which counts by its content and not by its place."""

    path: Path
    content: str

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(path, content_digest(path) if path.is_dir() else sha256(path))

    def key_material(self) -> object:
        return self.content


def key_of(producer: Callable[..., object], arguments: Sequence[object], cache: Path) -> str:
    """Return the key of a call, from the function's code and its arguments.

    `producer` must be a top-level function, because a closure has inputs that cannot be seen.
    """
    if not inspect.isfunction(producer) or producer.__qualname__ != producer.__name__:
        raise TypeError(f"{producer} is not a top-level function, so it cannot have a key.")
    code = producer.__name__, code_digest(producer.__module__)
    return digest(code, fingerprint(arguments, cache))


def fingerprint(value: object, cache: Path | None = None) -> Any:
    """Turn a value into JSON data that changes whenever the value does.

    An object can say with `key_material()` which part of it affects results. A path must lie in
    the cache, where a folder's name is the key of its content.
    """
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "key_material"):
        return fingerprint(value.key_material(), cache)
    if isinstance(value, bytes):
        return {"bytes": hashlib.sha256(value).hexdigest()}
    if isinstance(value, Path) and cache and value.is_relative_to(cache):
        return {"cached": str(value.relative_to(cache))}
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if is_dataclass(value):
        return {part.name: fingerprint(getattr(value, part.name), cache) for part in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): fingerprint(item, cache) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [fingerprint(item, cache) for item in value]
    raise TypeError(f"{value!r} cannot be part of a key. Wrap a user's file in HashedPath.")
