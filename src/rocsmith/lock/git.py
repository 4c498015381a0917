"""Exporting a commit as a tar. It uses the host's git, which has the user's keys and proxies."""

import os
import shutil
from pathlib import Path

from rocsmith import process
from rocsmith.errors import MachineError, UsageError
from rocsmith.formats.tars import write_tar
from rocsmith.formats.tree import remove, walk
from rocsmith.lock.addresses import without_login

# These override the settings by which a user's configuration could change the exported files.
_PLAIN = (
    *("core.autocrlf=false", "core.eol=lf", "core.symlinks=true", "core.hooksPath=/dev/null"),
    *("core.attributesFile=/dev/null", "filter.lfs.smudge=", "filter.lfs.process="),
    "filter.lfs.required=false",
)


def export(url: str, commit: str, tar: Path) -> None:
    """Write the files of a commit and of its submodules. The work is done beside `tar`."""
    if not shutil.which("git"):
        raise MachineError("A recipe takes a git commit, and git is not installed.")
    (work := tar.with_name("work")).mkdir()
    # When rocsmith runs in a git hook, these would point git at the hook's repository.
    inherited = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}
    environment = {name: value for name, value in os.environ.items() if name not in inherited}

    def git(*arguments: str) -> process.Finished:
        command = [
            "git",
            "-C",
            str(work),
            *(word for setting in _PLAIN for word in ("-c", setting)),
        ]
        return process.run(
            [*command, *arguments], environment=environment | {"GIT_TERMINAL_PROMPT": "0"}
        )

    def fetch(*arguments: str) -> None:
        if (done := git(*arguments)).status != 0:
            fix = "Check the network, and the address in the recipe."
            raise MachineError(f"git cannot fetch the commit {commit}:\n{done.tail}", fix=fix)

    git("init", "-q", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}").check("git")
    git("remote", "add", "origin", "--", url).check("git")
    # Not every server hands out a commit by its id.
    if git("fetch", "-q", "--depth=1", "origin", commit).status != 0:
        fetch("fetch", "-q", "--tags", "origin")
    if git("checkout", "-q", "--detach", commit).status != 0:
        raise UsageError(f"{without_login(url)} has no commit {commit}.")
    fetch("submodule", "-q", "update", "--init", "--recursive")
    for path in [path for path in walk(work) if path.name == ".git"]:
        remove(path)
    write_tar(work, tar, 0, under=commit)
