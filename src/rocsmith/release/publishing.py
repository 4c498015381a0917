"""Adding a release to package repositories, and signing them."""

import re
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from rocsmith import progress
from rocsmith.atomic import PARTIAL, replacing
from rocsmith.cache.results import ResultCache
from rocsmith.errors import UsageError
from rocsmith.formats.tree import remove
from rocsmith.hashing import digest
from rocsmith.release.manifest import Manifest
from rocsmith.roots.sandboxes import Sandboxes
from rocsmith.ship import repositories
from rocsmith.ship.formats import PACKAGE_FORMATS
from rocsmith.ship.signing import signer

PUBLIC_KEY = "key.asc"
_LEDGER = "published.json"
_UNSIGNED = "was signed, and no longer is. {} until you publish again with --sign."


class _Ledger(BaseModel):
    """What has been published. Signing changes an rpm, so the files themselves cannot tell."""

    format: Literal[1] = 1
    epoch: int = 0
    """The date of the latest release. apt ignores an index that is older than the one it has."""
    files: dict[str, str] = Field(default_factory=dict)


@dataclass(frozen=True)
class Repository:
    kind: str
    path: str
    added: tuple[str, ...]
    signed: bool
    warning: str | None = None


def publish_packages(
    cache: ResultCache,
    sandboxes: Sandboxes,
    release: Path,
    manifest: Manifest,
    repo: Path,
    key: str | None,
) -> list[Repository]:
    """Packages that are in the repositories already stay there."""
    kinds = {each.repository.name: each.repository for each in PACKAGE_FORMATS.values()}
    offered = {
        name: [each for each in manifest.artifacts if re.search(kind.names, each.path)]
        for name, kind in kinds.items()
    }
    if not any(offered.values()):
        raise UsageError(f"{release} has no packages.", fix="Release with --format deb,rpm,arch.")
    if repo.exists() and not repo.is_dir():
        raise UsageError(f"{repo} is not a folder.", fix="Choose another --repo.")
    guard = FileLock(cache.top / "repositories" / digest(str(repo.resolve())))
    with signer(key) if key else nullcontext() as signing, guard:
        ledger = _read(repo / _LEDGER)
        _remove_fragments(repo, kinds)
        for artifact in (each for listed in offered.values() for each in listed):
            if ledger.files.setdefault(artifact.path, artifact.sha256) != artifact.sha256:
                raise UsageError(
                    f"{repo} has another {artifact.path}, which clients may have installed.",
                    fix="Raise the stack's \"revision\", or for a .orig tarball the recipe's "
                    '"version", and release again.',
                )
        ledger.epoch = max(ledger.epoch, manifest.epoch or sandboxes.roots.toolbox.epoch)
        with replacing(repo / _LEDGER) as partial:
            partial.write_text(ledger.model_dump_json(indent=1) + "\n")
        done = []
        for name, kind in kinds.items():
            folder = (repo / name).resolve()
            new = tuple(a.path for a in offered[name] if not (folder / kind.pool / a.path).exists())
            if not (new or folder.is_dir()):
                continue
            was_signed = repositories.is_signed(kind, folder)
            with progress.step(f"Write the {name} repository"):
                repositories.add(kind, folder, [release / path for path in new])
                if signing:
                    repositories.sign_packages(cache, sandboxes, kind, folder, signing)
                repositories.write_index(cache, sandboxes, kind, folder, ledger.epoch)
                if signing:
                    repositories.sign_index(kind, folder, signing)
                    signing.export(repo / PUBLIC_KEY)
            is_signed = repositories.is_signed(kind, folder)
            warning = _UNSIGNED.format(kind.refusal) if was_signed and not is_signed else None
            done.append(Repository(name, str(repo / name), new, is_signed, warning))
    return done


def _remove_fragments(repo: Path, kinds: Iterable[str]) -> None:
    """A killed run leaves half a package, which an indexer would find."""
    for left in [
        *repo.glob(f"{PARTIAL}*"),
        *(p for k in kinds for p in (repo / k).rglob(f"{PARTIAL}*")),
    ]:
        remove(left)


def _read(path: Path) -> _Ledger:
    try:
        return _Ledger.model_validate_json(path.read_bytes()) if path.exists() else _Ledger()
    except ValidationError as error:
        raise UsageError(f"{path} is damaged, or is from a later rocsmith: {error}") from None
