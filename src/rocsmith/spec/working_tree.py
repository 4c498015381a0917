"""The project's working tree as a source: the files that git tracks or would add, or the folder."""

import fnmatch
import functools
import hashlib
import json
import os
import posixpath
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from rocsmith import progress
from rocsmith.errors import UsageError
from rocsmith.hashing import sha256

RECORDED = ".rocsmith/trees"
"""Where a release's copy of its project has each recipe's tree, with RECIPE.json beside it."""

_ROCSMITH_FILES = ("recipes/stacks/*.yaml", "recipes/*/recipe.yaml", "lockfiles/*.lock")
# A folder with one of these is a tool's: rocsmith's --out or home, a build folder, a venv, a cache.
_MARKS = (
    *(".rocsmith-files.json", ".rocsmith-staging", ".in-use"),
    *("CMakeCache.txt", "meson-private", "pyvenv.cfg", "CACHEDIR.TAG"),
)
_TOOL_FOLDERS = frozenset({".git", ".hg", ".svn", "__pycache__"})


@dataclass(frozen=True)
class TreeFile:
    content: str
    """A file's sha256, or what a symbolic link points to."""
    is_link: bool = False
    is_executable: bool = False

    @classmethod
    def at(cls, path: Path) -> Self:
        if path.is_symlink():
            return cls(str(path.readlink()), is_link=True)
        return cls(sha256(path), is_executable=bool(path.stat().st_mode & 0o100))


@dataclass(frozen=True)
class WorkingTree:
    """The files that a recipe takes from its project, as they were when the stack was read."""

    top: Path
    files: Mapping[str, TreeFile]
    commit: str | None = None
    """The commit that is checked out, if the project is in a repository that has one."""
    is_modified: bool = False
    """Whether git has changes to these files that are not committed."""

    @classmethod
    def of(cls, project: Path, recipe: str, patterns: Sequence[str]) -> Self:
        if (recorded := project / RECORDED / recipe).is_dir():
            about = json.loads(recorded.with_name(f"{recipe}.json").read_text())
            return cls(recorded, _described(recorded, list(_everything(recorded))), **about)
        if not _is_in_git(project):
            return cls(project, _described(project, _matching(_in_folder(project), patterns)))
        paths = _matching(_in_git(project), patterns)
        commit = _git(project, "rev-parse", "--verify", "--quiet", "HEAD", may_fail=True).strip()
        changed = _matching(_changed(project), patterns) if commit else paths
        return cls(project, _described(project, paths), commit or None, is_modified=bool(changed))

    @functools.cached_property
    def sha256(self) -> str:
        listed = {path: vars(file) for path, file in self.files.items()}
        return hashlib.sha256(json.dumps(listed, sort_keys=True).encode()).hexdigest()

    @property
    def history(self) -> dict[str, object]:
        """The content of RECIPE.json."""
        return {"commit": self.commit, "is_modified": self.is_modified}

    def key_material(self) -> object:
        return self.sha256


def takes(pattern: str, path: str) -> bool:
    """Whether a glob matches a path or a folder above it. A wildcard does not cross folders."""
    wanted, parts = PurePosixPath(pattern).parts, path.split("/")
    return _starts_with(parts, wanted)


def _starts_with(parts: Sequence[str], wanted: Sequence[str]) -> bool:
    if not (wanted and parts):
        return not wanted
    if wanted[0] == "**":
        return _starts_with(parts, wanted[1:]) or _starts_with(parts[1:], wanted)
    is_match = parts[0] == wanted[0] or fnmatch.fnmatchcase(parts[0], wanted[0])
    return is_match and _starts_with(parts[1:], wanted[1:])


def _matching(paths: Iterator[str], patterns: Sequence[str]) -> list[str]:
    """Keep the paths that a pattern takes. Editing a recipe is no edit of its sources."""
    return [
        path
        for path in sorted(set(paths))
        if any(takes(pattern, path) for pattern in patterns)
        and not any(takes(own, path) for own in _ROCSMITH_FILES)
    ]


def _described(top: Path, paths: Sequence[str]) -> dict[str, TreeFile]:
    """Hash files and read links. Paths that are gone, and special files, are left out."""
    try:
        return {
            path: TreeFile.at(top / path)
            for path in paths
            if (top / path).is_symlink() or (top / path).is_file()
        }
    except PermissionError as error:
        fix = "Make it readable, or leave it out of the sources."
        raise UsageError(f"Cannot read the source file {error.filename}.", fix=fix) from None


def _everything(top: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(top):
        yield from (os.path.relpath(Path(folder, name), top) for name in (*folders, *files))


def _in_folder(top: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(top):
        folders[:] = [name for name in folders if not _is_a_tools(Path(folder, name))]
        yield from (os.path.relpath(Path(folder, name), top) for name in (*folders, *files))


def _is_a_tools(folder: Path) -> bool:
    if folder.name in _TOOL_FOLDERS:
        return True
    is_marked = any(os.path.lexists(folder / mark) for mark in _MARKS)
    return is_marked and not os.path.lexists(folder / "CMakeLists.txt")


def _is_in_git(folder: Path) -> bool:
    """Whether a repository has the folder, and does not ignore it."""
    if not any((above / ".git").exists() for above in (folder, *folder.parents)):
        return False
    return (folder / ".git").exists() or not _git(folder, "check-ignore", ".", may_fail=True)


def _in_git(top: Path) -> Iterator[str]:
    for path in (*_listed(top, "ls-files", "-z", "--cached"), *_untracked(top)):
        file = top / path
        if file.is_symlink() or not file.is_dir():
            yield path
        elif (file / ".git").exists():
            yield from (posixpath.join(path, inside) for inside in _in_git(file))
        elif not any(file.iterdir()):
            progress.note(f"{path} is empty. Run `git submodule update --init --recursive`.")


def _untracked(top: Path) -> Iterator[str]:
    """Yield the files that `git add` would take, but for those in a tool's folder."""

    @functools.cache
    def is_wanted(folder: str) -> bool:
        return not folder or (
            is_wanted(posixpath.dirname(folder)) and not _is_a_tools(top / folder)
        )

    paths = _listed(top, "ls-files", "-z", "--others", "--exclude-standard")
    return (path.rstrip("/") for path in paths if is_wanted(posixpath.dirname(path)))


def _changed(top: Path) -> Iterator[str]:
    options = ("-z", "--name-only", "--relative", "--no-renames", "--no-ext-diff")
    yield from _listed(top, "diff", *options, "--ignore-submodules=none", "HEAD", "--")
    yield from _untracked(top)


def _listed(top: Path, *arguments: str) -> list[str]:
    return _git(top, *arguments).split("\0")[:-1]


def _git(folder: Path, *arguments: str, may_fail: bool = False) -> str:
    """Return git's output. With `may_fail`, its status 1 is an answer too."""
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
    if done.returncode > int(may_fail):
        # Taking the whole folder instead would release the files that git ignores.
        raise UsageError(f"git cannot list the files of {folder}:\n{os.fsdecode(done.stderr)}")
    return os.fsdecode(done.stdout)
