"""Reading a Meson project's subprojects/*.wrap.

Meson takes a subproject from subprojects/packagecache if it is there, and then patches it itself.
"""

import configparser
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic import ValidationError

from rocsmith.formats.text import decoded
from rocsmith.hashing import digest
from rocsmith.lock.pinned_sources import Vendored
from rocsmith.lock.vendoring.declarations import Declaration, Unreadable
from rocsmith.spec.source import Fetched

_ASKING_KEY = re.compile(r"url|revision|(source|patch)_(url|hash)")
_QUOTE_OR_COMMENT = re.compile(r"""^["']|\s[#;]""")


def declarations(
    files: Mapping[str, Path], folder: str, cache: str
) -> Iterator[Declaration | Unreadable]:
    """Yield what the project in `folder` would download. `cache` is the top project's."""
    subprojects = posixpath.normpath(f"{folder}/subprojects")
    for path, file in files.items():
        above, name = posixpath.split(path.removesuffix(".wrap"))
        if not (path.endswith(".wrap") and above == subprojects and file.is_file()):
            continue
        parser = configparser.ConfigParser(interpolation=None)
        try:
            parser.read_string(decoded(file.read_bytes()), source=path)
            kind = next(iter(parser.sections()), "")
            keys = dict(parser[kind]) if kind else {}
            own = f"{subprojects}/{keys.setdefault('directory', name)}"
            if f"{own}/meson.build" in files:
                yield from declarations(files, own, cache)
            elif why := _why_misspelt(keys):
                yield Unreadable(name, why)
            else:
                yield from _downloads(name, kind, keys, cache)
        except configparser.Error as error:
            yield Unreadable(name, error.message)
        except ValidationError as error:
            yield Unreadable.of(name, error)


def _why_misspelt(keys: Mapping[str, str]) -> str | None:
    for key, value in keys.items():
        if _ASKING_KEY.fullmatch(key) and _QUOTE_OR_COMMENT.search(value):
            return f"its {key} has quotes or a comment, which Meson takes as part of the value."
    return None


def _downloads(
    name: str, kind: str, keys: Mapping[str, str], cache: str
) -> Iterator[Declaration | Unreadable]:
    folder = f"{cache}/{keys['directory']}"
    if kind == "wrap-git":
        revision = keys.get("revision", "")
        tag = "HEAD" if revision.lower() == "head" else revision
        asked = Fetched(name=name, url=keys.get("url", ""), tag=tag)
        yield _declaration(asked, Vendored(name=asked.plain_name, folder=folder))
    elif kind == "wrap-file" and "source_url" in keys:
        asked, keeps_top = _archive(name, keys, "source"), "lead_directory_missing" in keys
        vendored = Vendored(name=asked.plain_name, folder=folder, keeps_top=keeps_top)
        yield _declaration(asked, vendored, keys.get("source_fallback_url"))
    elif kind not in {"wrap-file", "wrap-redirect"}:
        yield Unreadable(name, "it is neither a [wrap-file] nor a [wrap-git].")
    if "patch_url" in keys:
        asked = _archive(f"{name}-patch", keys, "patch", keys.get("patch_filename", ""))
        vendored = Vendored(
            name=asked.plain_name, folder=cache, file=asked.file, overlays=keys["directory"]
        )
        yield _declaration(asked, vendored, keys.get("patch_fallback_url"))


def _archive(name: str, keys: Mapping[str, str], part: str, file: str | None = None) -> Fetched:
    hashed = f"SHA256={keys[f'{part}_hash']}" if f"{part}_hash" in keys else None
    return Fetched(name=name, url=keys[f"{part}_url"], hash=hashed, file=file)


def _declaration(asked: Fetched, vendored: Vendored, mirror: str | None = None) -> Declaration:
    label = f"{vendored.name}-{digest(asked.label, vendored.folder, vendored.keeps_top)[:12]}"
    return Declaration(asked, vendored, label, mirrors=(mirror,) if mirror else ())
