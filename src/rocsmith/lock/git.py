"""Exporting a commit as a tar. It uses the host's git, which has the user's keys and proxies."""

import os
import re
import shutil
import tempfile
import textwrap
from pathlib import Path

from rocsmith import process
from rocsmith.errors import MachineError, UsageError, suggest
from rocsmith.formats.tars import write_tar
from rocsmith.formats.tree import remove, walk
from rocsmith.lock.addresses import without_login
from rocsmith.spec.source import COMMIT_ID

# These override the settings by which a user's configuration could change the exported files.
_PLAIN = (
    *("core.autocrlf=false", "core.eol=lf", "core.symlinks=true", "core.hooksPath=/dev/null"),
    *("core.attributesFile=/dev/null", "filter.lfs.smudge=", "filter.lfs.process="),
    "filter.lfs.required=false",
)
_LISTING_SECONDS = 60
_FIX = "Check the network, and the source's address."


def commit_of(url: str, revision: str) -> str:
    """Return the commit that a tag, a branch or the start of a commit id names now."""
    if re.match(COMMIT_ID, revision.lower()):
        return revision.lower()
    with tempfile.TemporaryDirectory() as folder:
        work, shown = Path(folder), without_login(url)
        listed = _git(work, "ls-remote", "--", url, timeout=_LISTING_SECONDS)
        if listed.status != 0:
            why = listed.output.strip().partition("\n\n")[0] or "It does not answer."
            raise MachineError(f"git cannot reach {shown}:\n{textwrap.indent(why, '  ')}", fix=_FIX)
        refs = {ref: at for at, ref in re.findall(r"(?m)^([0-9a-f]+)\t(\S+)$", listed.output)}
        branch = revision.removeprefix("origin/")
        for ref in (revision, f"refs/tags/{revision}", f"refs/heads/{branch}", f"refs/{revision}"):
            if ref in refs:
                return str(refs.get(f"{ref}^{{}}", refs[ref]))
        if re.fullmatch(r"[0-9a-fA-F]{4,}", revision):
            _git(work, "clone", "-q", "--bare", "--filter=tree:0", "--", url, ".")
            found = _git(work, "rev-parse", "-q", "--verify", f"{revision}^{{commit}}")
            if found.status == 0:
                return found.output.split()[-1]
    names = re.findall(r"(?m)^refs/(?:tags|heads)/([^^\n]+)$", "\n".join(refs))
    raise UsageError(f'{shown} has no tag or branch "{revision}". {suggest(revision, names)}')


def export(url: str, commit: str, tar: Path) -> None:
    """Write the files of a commit and of its submodules. The work is done beside `tar`."""
    (work := tar.with_name("work")).mkdir()

    def fetch(*arguments: str) -> None:
        if (done := _git(work, *arguments)).status != 0:
            raise MachineError(f"git cannot fetch the commit {commit}:\n{done.tail}", fix=_FIX)

    kind = "sha1" if len(commit) == 40 else "sha256"
    _git(work, "init", "-q", f"--object-format={kind}").check("git")
    _git(work, "remote", "add", "origin", "--", url).check("git")
    # Not every server hands out a commit by its id.
    if _git(work, "fetch", "-q", "--depth=1", "origin", commit).status != 0:
        fetch("fetch", "-q", "--tags", "origin")
    if _git(work, "checkout", "-q", "--detach", commit).status != 0:
        raise UsageError(f"{without_login(url)} has no commit {commit}.")
    fetch("submodule", "-q", "update", "--init", "--recursive")
    for path in [path for path in walk(work) if path.name == ".git"]:
        remove(path)
    write_tar(work, tar, 0, under=commit)


def _git(folder: Path, *arguments: str, timeout: float | None = None) -> process.Finished:
    if not shutil.which("git"):
        raise MachineError("A recipe takes a git commit, and git is not installed.")
    # When rocsmith runs in a git hook, these would point git at the hook's repository.
    inherited = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}
    environment = {name: value for name, value in os.environ.items() if name not in inherited}
    settings = (word for setting in _PLAIN for word in ("-c", setting))
    return process.run(
        ["git", "-C", str(folder), *settings, *arguments],
        environment=environment | {"GIT_TERMINAL_PROMPT": "0"},
        timeout=timeout,
    )
