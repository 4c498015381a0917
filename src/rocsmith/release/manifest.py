"""manifest.json: what a release holds, and all that it takes to make it again."""

import json
import re
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from rocsmith.engine.code import package_digest
from rocsmith.errors import BuildError, UsageError
from rocsmith.hashing import sha256
from rocsmith.results.sections import Artifact
from rocsmith.spec.workloads import Workload

NAME = "manifest.json"
SUMS = "SHA256SUMS"
_REPORT = "report.json"
_PACKAGE = re.compile(r"\.(deb|rpm|dsc|whl|pkg\.tar\.zst|src\.tar\.gz)$")


class BuiltTree(BaseModel):
    """A working tree as it was built. The release's tar of recipes has its files."""

    model_config = ConfigDict(frozen=True)

    sha256: str
    commit: str | None = None
    uncommitted_changes: bool = False


class Manifest(BaseModel):
    """What a release was asked for, and its artifacts. Keys of a later rocsmith are ignored."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    rocsmith: str = ""
    stack: str = ""
    lock: str = ""
    """The sha256 of the lock."""
    trees: dict[str, BuiltTree] = {}
    """By recipe."""
    epoch: int = 0
    targets: tuple[str, ...] = ()
    workloads: tuple[Workload, ...] = ()
    formats: tuple[str, ...] = ()
    images: tuple[str, ...] = ()
    trim: bool = False
    artifacts: tuple[Artifact, ...]

    def text(self) -> str:
        return self.model_dump_json(indent=1) + "\n"


def read(folder: Path) -> Manifest:
    """Read a release's manifest, without checking its artifacts."""
    if not (path := folder / NAME).is_file():
        if (folder / _REPORT).is_file():
            raise UsageError(
                f"{folder} has no {NAME}.", fix="If its release failed, read its report."
            )
        raise UsageError(f"{folder} has no {NAME}.", fix="Name the --out of `rocsmith release`.")
    try:
        data = json.loads(path.read_bytes())
        if data.get("format", 1) != 1:
            raise UsageError(f"{path} has format {data['format']}.", fix="Upgrade rocsmith.")
        manifest = Manifest.model_validate(data)
    except (ValueError, ValidationError, AttributeError) as error:
        raise UsageError(f"{path} is damaged: {error}") from None
    if not manifest.artifacts:
        raise UsageError(f"{path} lists no artifacts.")
    for artifact in manifest.artifacts:
        if Path(artifact.path).name != artifact.path or artifact.path in {"", ".."}:
            raise UsageError(f'{path} names "{artifact.path}", which is no file of {folder}.')
    return manifest


def builder() -> str:
    """Return this rocsmith's version with a digest of its code."""
    return f"{version('rocsmith')}+{package_digest()}"


def faults(folder: Path, manifest: Manifest) -> Iterator[tuple[str, str]]:
    """Yield (file, fault) for each artifact that is missing or has changed."""
    for artifact in manifest.artifacts:
        if not (folder / artifact.path).is_file():
            yield artifact.path, "is missing."
        elif (found := sha256(folder / artifact.path)) != artifact.sha256:
            yield artifact.path, f"has the sha256 {found}, and not {artifact.sha256}."


def unlisted(folder: Path, manifest: Manifest) -> Iterator[tuple[str, str]]:
    """Yield (file, fault) for packages and checksums in the folder that the manifest lacks."""
    hashes = {artifact.path: artifact.sha256 for artifact in manifest.artifacts}
    for name in sorted(file.name for file in folder.iterdir() if _PACKAGE.search(file.name)):
        if name not in hashes:
            yield name, "is not in the manifest."
    if (folder / SUMS).is_file():
        lines = (folder / SUMS).read_text(errors="replace").splitlines()
        for hashed, _, name in (line.partition("  ") for line in lines):
            if hashes.get(name) != hashed:
                yield SUMS, f"disagrees with the manifest on {name or hashed}."


def read_sound(folder: Path) -> Manifest:
    """Like `read`, but refuse a release whose artifacts do not match."""
    manifest = read(folder)
    if fault := next(faults(folder, manifest), None):
        raise BuildError(f"The release in {folder} is damaged: {' '.join(fault)}")
    return manifest


def require_same_builder(folder: Path, manifest: Manifest, fix: str) -> None:
    """Refuse a release of another rocsmith, which has other cache keys and may make other files."""
    if manifest.rocsmith != builder():
        message = f"{folder} is from rocsmith {manifest.rocsmith}, and this is {builder()}."
        raise UsageError(message, fix=fix)
