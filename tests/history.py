"""The released versions of rocsmith, taken from git."""

import subprocess

import pytest

from rocsmith.formats.archives import unpack_tar
from tests.support import TOP

FIRST, SECOND = RELEASES = ("e0012ef", "4f0d7e9")


def _git(*words):
    done = subprocess.run(["git", *words], cwd=TOP, capture_output=True, check=False)
    if done.returncode:
        pytest.skip("This checkout has no history.")
    return done.stdout


def checkout(commit, folder):
    _git("archive", f"--output={folder / 'old.tar'}", commit)
    unpack_tar(folder / "old.tar", folder)
    return folder


def file_at(commit, path):
    return _git("show", f"{commit}:{path}").decode()
