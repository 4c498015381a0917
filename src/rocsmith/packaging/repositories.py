"""Adding to a package repository, indexing it and signing it, in any format."""

import filecmp
import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith.atomic import replacing
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tree import below
from rocsmith.packaging import packer
from rocsmith.packaging.signing import Signer
from rocsmith.subjects.sandbox import Sandbox
from rocsmith.subjects.sandboxes import Sandboxes

NAME = "rocsmith"
"""The name of the apt suite, and of the pacman repository."""


@dataclass(frozen=True)
class Signature:
    index: str
    """The file that is signed."""
    options: tuple[str, ...]
    """gpg's options for the kind of signature."""


@dataclass(frozen=True, kw_only=True)
class RepositoryKind:
    """What a format's module says about its repositories. Each is a folder of its own."""

    name: str
    names: str
    """A regular expression for the names of the files that it takes."""
    pool: str
    """The folder for those files."""
    index: Callable[[Sandbox, Path, int], None]
    """Writes the indexes of /repo into /index. It gets that folder's host path, and the date."""
    signatures: Mapping[str, Signature]
    """By the path of the signature's file."""
    sign_package: Callable[[ResultCache, Sandboxes, Signer, Path], None] | None = None
    """Signs a file of the pool. None if the signed index vouches for the files."""
    dated_files: str = ""
    """A glob for the files whose times are recorded in the index."""
    hashed_indexes: str = ""
    """A glob for the indexes that are named after their content, and so are never overwritten."""


def add(kind: RepositoryKind, folder: Path, packages: Sequence[Path]) -> None:
    for package in packages:
        with replacing(folder / kind.pool / package.name) as partial:
            shutil.copyfile(package, partial)


def sign_packages(
    cache: ResultCache, sandboxes: Sandboxes, kind: RepositoryKind, folder: Path, signer: Signer
) -> None:
    if kind.sign_package:
        for package in sorted((folder / kind.pool).iterdir()):
            if re.search(kind.names, package.name):
                kind.sign_package(cache, sandboxes, signer, package)


def write_index(
    cache: ResultCache, sandboxes: Sandboxes, kind: RepositoryKind, folder: Path, epoch: int
) -> None:
    """Write the indexes, and remove the signatures that no longer match."""
    for file in _matching(folder, kind.dated_files):
        os.utime(file, (epoch, epoch))
    with cache.scratch() as index:
        sandbox = sandboxes.tool(packer.TOOLS).bind(folder, "/repo")
        kind.index(sandbox.bind(index, "/index", writable=True), index, epoch)
        made = list(below(index, folders=False))
        signed = {signature.index for signature in kind.signatures.values()}
        # The top index comes last, so that a client never finds it before its parts.
        for name in sorted(made, key=lambda name: name in signed):
            _replace_index(kind, folder, name, index / name)
    for old in _matching(folder, kind.hashed_indexes):
        if str(old.relative_to(folder)) not in made:
            old.unlink()


def _matching(folder: Path, pattern: str) -> list[Path]:
    return list(folder.glob(pattern)) if pattern else []


def _replace_index(kind: RepositoryKind, folder: Path, name: str, new: Path) -> None:
    if (folder / name).is_file() and filecmp.cmp(new, folder / name, shallow=False):
        return
    for path, signature in kind.signatures.items():
        if signature.index == name:
            (folder / path).unlink(missing_ok=True)
    with replacing(folder / name) as partial:
        shutil.copyfile(new, partial)


def sign_index(kind: RepositoryKind, folder: Path, signer: Signer) -> None:
    for path, signature in kind.signatures.items():
        signer.sign(folder / signature.index, folder / path, signature.options)


def has_index(kind: RepositoryKind, folder: Path) -> bool:
    return any((folder / signature.index).exists() for signature in kind.signatures.values())


def has_signature(kind: RepositoryKind, folder: Path) -> bool:
    return any((folder / path).exists() for path in kind.signatures)


def is_signed(kind: RepositoryKind, folder: Path) -> bool:
    return all((folder / path).exists() for path in kind.signatures)
