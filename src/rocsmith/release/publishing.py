"""Adding a release to package repositories, and signing them."""

import itertools
import re
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from rocsmith import progress
from rocsmith.atomic import PARTIAL, replacing
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import UsageError
from rocsmith.formats.tree import remove
from rocsmith.hashing import digest
from rocsmith.packaging import repositories
from rocsmith.packaging.formats import PACKAGE_FORMATS
from rocsmith.packaging.repositories import RepositoryKind
from rocsmith.packaging.signing import signer
from rocsmith.release.manifest import Manifest
from rocsmith.results.sections import Artifact
from rocsmith.subjects.sandboxes import Sandboxes

PUBLIC_KEY = "key.asc"
_LEDGER = "published.json"
_PUBLIC_KEY_START = b"-----BEGIN PGP PUBLIC KEY BLOCK-----"


class _Ledger(BaseModel):
    """The files that were published, with their hashes from before signing, which changes rpms."""

    format: Literal[1] = 1
    epoch: int = 0
    """The date of the latest release. apt ignores an index that is older than the one it has."""
    files: dict[str, str] = Field(default_factory=dict)
    lacks_signatures: bool = False
    """True while a signed repository is being changed, and if that change was interrupted."""


@dataclass(frozen=True)
class Repository:
    kind: str
    path: str
    added: tuple[str, ...]
    signed: bool
    warning: None = None
    """Always None. Programs that read the JSON may expect the key."""


def publish_packages(
    cache: ResultCache,
    sandboxes: Sandboxes,
    release: Path,
    manifest: Manifest,
    repo: Path,
    key: str | None,
) -> list[Repository]:
    """Add a release's packages to the repositories in `repo`. Earlier packages stay."""
    every_kind = [package_format.repository for package_format in PACKAGE_FORMATS.values()]
    kinds = {kind.name: kind for kind in every_kind}
    offered = {
        name: [artifact for artifact in manifest.artifacts if re.search(kind.names, artifact.path)]
        for name, kind in kinds.items()
    }
    if not any(offered.values()):
        raise UsageError(f"{release} has no packages.", fix="Release with --format deb,rpm,arch.")
    if repo.exists() and not repo.is_dir():
        raise UsageError(f"{repo} is not a folder.", fix="Choose another --repo.")
    guard = FileLock(cache.top / "repositories" / digest(str(repo.resolve())))
    with signer(key) if key else nullcontext() as signing, guard:
        ledger = _read(repo / _LEDGER)
        _refuse_others_files(repo, kinds, will_sign=bool(key))
        _enter(repo, ledger, itertools.chain(*offered.values()))
        new = {
            name: tuple(
                artifact.path
                for artifact in offered[name]
                if not (repo / name / kind.pool / artifact.path).exists()
            )
            for name, kind in kinds.items()
        }
        kinds = {name: kind for name, kind in kinds.items() if new[name] or (repo / name).is_dir()}
        was_signed = ledger.lacks_signatures or any(
            repositories.has_signature(kind, repo / name) for name, kind in kinds.items()
        )
        if was_signed and not signing and (ledger.lacks_signatures or any(new.values())):
            raise UsageError(
                f"{repo} is signed, and its clients would refuse it without its signatures.",
                fix="Give --sign KEY, or choose another --repo.",
            )
        if signing or not was_signed:
            _remove_fragments(repo, kinds)
            ledger.epoch = max(ledger.epoch, manifest.epoch or sandboxes.roots.toolbox.epoch)
            _write(repo, ledger, lacks_signatures=was_signed)
            for name, kind in kinds.items():
                folder = (repo / name).resolve()
                with progress.step(f"Write the {name} repository"):
                    repositories.add(kind, folder, [release / path for path in new[name]])
                    if signing:
                        repositories.sign_packages(cache, sandboxes, kind, folder, signing)
                    repositories.write_index(cache, sandboxes, kind, folder, ledger.epoch)
                    if signing:
                        repositories.sign_index(kind, folder, signing)
                        signing.export(repo / PUBLIC_KEY)
            _write(repo, ledger, lacks_signatures=False)
        return [
            Repository(
                kind=name,
                path=str(repo / name),
                added=new[name],
                signed=repositories.is_signed(kind, repo / name),
            )
            for name, kind in kinds.items()
        ]


def _enter(repo: Path, ledger: _Ledger, artifacts: Iterable[Artifact]) -> None:
    """Add files to the ledger. Refuse one that was published with other content."""
    for artifact in artifacts:
        if ledger.files.setdefault(artifact.path, artifact.sha256) != artifact.sha256:
            raise UsageError(
                f"{repo} has another {artifact.path}, which clients may have installed.",
                fix="Raise the stack's \"revision\", or for a .orig tarball the recipe's "
                '"version", and release again.',
            )


def _refuse_others_files(
    repo: Path, kinds: Mapping[str, RepositoryKind], *, will_sign: bool
) -> None:
    """Refuse to replace an index or a key that rocsmith did not write."""
    is_ours, key = (repo / _LEDGER).exists(), repo / PUBLIC_KEY
    others = [
        name
        for name, kind in kinds.items()
        if not is_ours and repositories.has_index(kind, repo / name)
    ]
    if (
        will_sign
        and key.exists()
        and not (is_ours and key.read_bytes().startswith(_PUBLIC_KEY_START))
    ):
        others.append(PUBLIC_KEY)
    if others:
        raise UsageError(
            f"{repo} has {' and '.join(others)}, which rocsmith did not write and would replace.",
            fix="Move it away, or choose another --repo.",
        )


def _write(repo: Path, ledger: _Ledger, *, lacks_signatures: bool) -> None:
    ledger.lacks_signatures = lacks_signatures
    with replacing(repo / _LEDGER) as partial:
        partial.write_text(ledger.model_dump_json(indent=1) + "\n")


def _remove_fragments(repo: Path, kinds: Iterable[str]) -> None:
    """Remove the partial files of a run that was killed, which would otherwise be indexed."""
    fragments = list(repo.glob(f"{PARTIAL}*"))
    for kind in kinds:
        fragments += (repo / kind).rglob(f"{PARTIAL}*")
    for fragment in fragments:
        remove(fragment)


def _read(path: Path) -> _Ledger:
    if not path.exists():
        return _Ledger()
    try:
        ledger = _Ledger.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise UsageError(f"{path} is damaged, or is from a later rocsmith: {error}") from None
    if not {"format", "files"} <= ledger.model_fields_set:
        raise UsageError(f"rocsmith did not write {path}.", fix="Choose another --repo.")
    return ledger
