"""Wheels for images. pip picks and downloads them, from the index that it is set up to use."""

import re
import sys
import tempfile
from pathlib import Path

from rocsmith import process, progress
from rocsmith.errors import MachineError, UsageError
from rocsmith.lock.model import Lock, Wheels
from rocsmith.lock.store import Store
from rocsmith.spec.project import Project
from rocsmith.spec.stack_spec import StackSpec

# Every base has glibc 2.38 at least.
_PLATFORMS = (*(f"manylinux_2_{minor}" for minor in range(38, 4, -1)), "manylinux2014")
_AT_FAULT = re.compile(
    r"hashes are required|must have their versions pinned|DO NOT MATCH|Invalid", re.I
)


def pin(
    project: Project, spec: StackSpec, lock: Lock, kept: Lock | None, store: Store
) -> dict[str, Wheels]:
    """Return each image's wheels. Those of `kept` stay if its requirements and Python do."""
    pinned = {}
    for name, image in sorted(spec.images.items()):
        if image.python:
            (package,) = (
                package for package in lock.root(spec.image_root(name)) if package.name == "python3"
            )
            python, hashed = ".".join(package.version.split(".")[:2]), lock.files[image.python]
            old = kept.wheels.get(name) if kept else None
            if not old or (old.requirements, old.python) != (hashed, python):
                store.require_network(f"What {image.python} names", None)
                files = _download(project.path(image.python).read_bytes(), python, store)
                old = Wheels(requirements=hashed, python=python, files=files)
            pinned[name] = old
    return pinned


def fetch(wheels: Wheels, store: Store) -> dict[str, Path]:
    """Download missing wheels, and return each one's path in the store by its name."""
    lines = []
    for name, hashed in wheels.files.items():
        if not store.has(hashed):
            store.require_network(name, hashed)
            lines.append(f"{'=='.join(name.split('-')[:2])} --hash=sha256:{hashed}\n")
    if lines:
        _download("".join(lines).encode(), wheels.python, store)
    return {name: store.folder / hashed for name, hashed in wheels.files.items()}


def _download(requirements: bytes, python: str, store: Store) -> dict[str, str]:
    with progress.step("Download wheels"), tempfile.TemporaryDirectory() as folder:
        (listed := Path(folder, "requirements.txt")).write_bytes(requirements)
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-input", "--no-deps"]
        command += ["--require-hashes", "--only-binary=:all:", f"--python-version={python}"]
        command += [f"--platform={platform}_x86_64" for platform in _PLATFORMS]
        done = process.run([*command, "--dest", folder, "--requirement", str(listed)])
        if done.status != 0:
            error = UsageError if _AT_FAULT.search(done.output) else MachineError
            raise error(f"pip cannot download the wheels:\n{done.tail}")
        files = {}
        for wheel in sorted(Path(folder).glob("*.whl")):
            with wheel.open("rb") as content:
                files[wheel.name] = store.add(content).name
        return files
