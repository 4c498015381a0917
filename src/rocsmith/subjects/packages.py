"""Unpacking wheels and the package files of any distribution. None of their scripts is run."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from debian.deb822 import Deb822

from rocsmith import progress
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.keys import HashedPath
from rocsmith.errors import UsageError
from rocsmith.formats.archives import deb_control, unpack_tar, unpack_wheel
from rocsmith.formats.tree import make_folders
from rocsmith.subjects.sandboxes import Sandboxes

WHEELS = "opt/wheels/site-packages"


def is_package(path: Path) -> bool:
    return path.suffix in {".deb", ".rpm", ".whl"} or ".pkg.tar" in path.name


def unpack(cache: ResultCache, sandboxes: Sandboxes, package: Path) -> Path:
    """Return a folder with a package's files as they would be installed, from "/"."""
    tools = sandboxes.using("rpm") if package.suffix == ".rpm" else sandboxes.using()
    return cache.result(
        "subjects",
        _unpack,
        cache=cache,
        sandboxes=tools,
        file=HashedPath.of(package),
        suffix=package.suffix,
    )


def _unpack(
    folder: Path, cache: ResultCache, sandboxes: Sandboxes, file: HashedPath, suffix: str
) -> None:
    with progress.step(f"Unpack {file.path.name}"):
        if suffix == ".deb":
            sandboxes.roots.unpack_deb(file.path, folder)
        elif suffix == ".rpm":
            _unpack_rpm(cache, sandboxes, file.path, folder)
        elif suffix == ".whl":
            make_folders(folder / WHEELS)
            unpack_wheel(file.path, folder / WHEELS)
        else:
            unpack_tar(file.path, folder)


def _unpack_rpm(cache: ResultCache, sandboxes: Sandboxes, package: Path, folder: Path) -> None:
    """Unpack with rpm2archive, which knows every payload format, even that for files over 4 GB."""
    with cache.scratch() as scratch:
        sandbox = sandboxes.tool("rpm")
        sandbox = sandbox.bind(package.resolve(), "/in.rpm").bind(scratch, "/out", writable=True)
        done = sandbox.run(["sh", "-c", "rpm2archive --nocompression - </in.rpm >/out/files.tar"])
        if done.status != 0:
            raise UsageError(f"Cannot unpack {package}:\n{done.tail}")
        unpack_tar(scratch / "files.tar", folder)


def control_of(deb: Path) -> Mapping[str, str]:
    return Deb822(deb_control(deb).decode(errors="replace"))


def refuse_two_versions(packages: Sequence[Path]) -> None:
    """Raise UsageError for two versions of a package, which no package manager would install."""
    seen: dict[tuple[str, str], Path] = {}
    for path in packages:
        name = re.sub(r"-[^-]+-[^-]+\.rpm$|-[^-]+-[^-]+-[^-]+\.pkg\.tar.*|-.*\.whl$", "", path.name)
        if path.suffix == ".deb":
            name = control_of(path).get("Package") or path.name.partition("_")[0]
        if (first := seen.setdefault((name, path.suffix), path)).resolve() != path.resolve():
            raise UsageError(
                f"{first} and {path} are both the package {name}.", fix="Check one at a time."
            )
