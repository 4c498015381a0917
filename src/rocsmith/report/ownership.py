"""The list of the files that rocsmith wrote in an output folder, and every change to them.

A file is rocsmith's only while it has the content that is listed. It is listed before it appears,
so the list is true after a kill at any moment.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path, PurePosixPath

from rocsmith.errors import UsageError
from rocsmith.formats.tree import is_folder, remove
from rocsmith.hashing import sha256
from rocsmith.subjects.scope import some

LIST = ".rocsmith-files.json"
STAGING = ".rocsmith-staging"
"""The folder in which files are made before they get their names. A killed command leaves it."""
_FOLDER = "folder"


class Kind(StrEnum):
    """What a file is for, which decides the commands that may remove it."""

    REPORT = "report"
    LOG = "log"
    PROGRAM_OUTPUT = "program-output"
    DATABASE = "database"
    ARTIFACT = "artifact"
    RELEASE_REPORT = "release-report"
    RELEASE_LOG = "release-log"
    PREVIOUS = "previous"


@dataclass(frozen=True)
class Entry:
    name: str
    """The path below the output folder."""
    kind: Kind
    content: str
    """What `content_of` gives."""


def content_of(path: Path) -> str:
    """Return a file's sha256, or a description of anything that is no regular file."""
    if path.is_symlink():
        return f"link to {path.readlink()}"
    if path.is_dir():
        return _FOLDER
    return sha256(path) if path.is_file() else "special file"


class OwnFiles:
    """The files that rocsmith wrote in one folder. It replaces and removes no others."""

    def __init__(self, top: Path, inputs: Iterable[Path] = ()) -> None:
        """`inputs` are the files and folders that the command reads. None of them is changed."""
        self.top = top
        real = Path(os.path.realpath(top))
        named = {Path(os.path.realpath(path)) for path in inputs if os.path.lexists(path)}
        self._inputs = [path.relative_to(real) for path in named if real in path.parents]
        # By name and then by content. While a file is being replaced, both contents are listed.
        self._entries: dict[str, dict[str, Entry]] = {}
        self._saved: str | None = None
        with suppress(OSError, ValueError, LookupError, TypeError):
            text = (top / LIST).read_text()
            rows = json.loads(text)["files"]
            self.adopt([Entry(row["name"], Kind(row["kind"]), row["content"]) for row in rows])
            self._saved = text

    @property
    def has_list(self) -> bool:
        return self._saved is not None

    def adopt(self, entries: Iterable[Entry]) -> None:
        """List files that are in the folder already."""
        for entry in entries:
            path = PurePosixPath(entry.name)
            is_below = path.parts and not path.is_absolute() and ".." not in path.parts
            if is_below and os.path.lexists(self.top / path):
                self._list(entry)

    def named(self, *kinds: Kind) -> list[str]:
        """Return the names that are listed with one of the kinds, whatever they hold now."""
        return [
            name
            for name, versions in self._entries.items()
            if any(entry.kind in kinds for entry in versions.values())
        ]

    def own(self, name: str) -> Entry | None:
        """Return a file's entry, if the file is as rocsmith wrote it."""
        path = self.top / name
        if name not in self._entries or self._blocked(name) or not os.path.lexists(path):
            return None
        try:
            return self._entries[name].get(content_of(path))
        except PermissionError:
            return None

    def is_input(self, name: str) -> bool:
        return any(Path(name).is_relative_to(path) for path in self._inputs)

    def obstacle(self, name: str) -> str | None:
        """Return the file that would be lost if `name` were written, or that is in its way."""
        if blocked := self._blocked(name):
            return blocked
        if not os.path.lexists(self.top / name):
            return None
        return name if self.is_input(name) or not self.own(name) else None

    def require_free(self, names: Iterable[str]) -> None:
        """Raise UsageError if writing one of the names would replace an input or a user's file."""
        obstacles = list(dict.fromkeys(filter(None, map(self.obstacle, names))))
        if inputs := [name for name in obstacles if self.is_input(name)]:
            message = f"The command would replace its own input {some(inputs)} in {self.top}."
            raise UsageError(message, fix="Choose another --out.")
        if obstacles:
            raise UsageError(
                f"{self.top} has {some(obstacles)}, which rocsmith did not write, or which has "
                "changed since. The command would replace it.",
                fix="Move it away, or choose another --out.",
            )

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """Yield an empty folder on the file system of the output folder."""
        (self.top / STAGING).mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=self.top / STAGING))
        try:
            yield folder
        finally:
            remove(folder)

    def put(self, sources: Mapping[Entry, Path]) -> None:
        """Move files to their names, in order. If any name is taken, none is moved."""
        self.require_free(
            entry.name
            for entry in sources
            if not (entry.content == _FOLDER and is_folder(self.top / entry.name))
        )
        for entry in sources:
            self._list(entry)
        self.save()
        for entry, source in sources.items():
            path = self.top / entry.name
            path.parent.mkdir(parents=True, exist_ok=True)
            if entry.content == _FOLDER:
                path.mkdir(exist_ok=True)
            else:
                path.unlink(missing_ok=True)  # Replacing a file makes ext4 wait for the disk.
                shutil.move(source, path)
            self._entries[entry.name] = {entry.content: entry}

    def move(self, names: Iterable[str], folder: str, kind: Kind) -> None:
        """Move files into a subfolder. Inputs, and files that are not rocsmith's, stay."""
        entries = [self.own(name) for name in names if not self.is_input(name)]
        self.put(
            {
                Entry(f"{folder}/{entry.name}", kind, entry.content): self.top / entry.name
                for entry in entries
                if entry
            }
        )

    def remove(self, names: Collection[str]) -> None:
        """Remove files and the folders that this empties. Inputs and others' files stay."""
        for name in sorted(names, reverse=True):
            if self.is_input(name) or not self.own(name):
                continue
            path = self.top / name
            if not is_folder(path):
                path.unlink()
            emptied = [path] if is_folder(path) else []
            emptied += [self.top / parent for parent in Path(name).parents[:-1]]
            with suppress(OSError):  # Stop at the first folder that is not empty.
                for folder in emptied:
                    folder.rmdir()

    def save(self) -> None:
        """Write the list, if it has changed."""
        rows = [
            {"name": entry.name, "kind": entry.kind, "content": entry.content}
            for _, versions in sorted(self._entries.items())
            for entry in versions.values()
        ]
        text = json.dumps({"format": 1, "files": rows}, indent=1) + "\n"
        if text != self._saved and (rows or self.has_list):
            with self.staging() as folder:
                (folder / LIST).write_text(text)
                (folder / LIST).replace(self.top / LIST)
            self._saved = text

    def tidy(self) -> None:
        """Forget the files that are gone, and remove what was staged."""
        self._entries = {
            name: versions
            for name, versions in self._entries.items()
            if os.path.lexists(self.top / name)
        }
        try:
            self.save()
        finally:
            remove(self.top / STAGING)

    def _list(self, entry: Entry) -> None:
        self._entries.setdefault(entry.name, {})[entry.content] = entry

    def _blocked(self, name: str) -> str | None:
        """Return a file or a link that stands where one of the name's folders must be."""
        for parent in reversed(Path(name).parents[:-1]):
            if os.path.lexists(self.top / parent) and not is_folder(self.top / parent):
                return str(parent)
        return None
