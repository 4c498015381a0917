"""Package files of any distribution, and wheels, unpacked. None of their scripts is run."""

from pathlib import Path

from rocsmith import progress
from rocsmith.cache import code_digest, digest, sha256
from rocsmith.errors import UsageError
from rocsmith.formats.archives import unpack_tar, unpack_wheel
from rocsmith.formats.tree import make_folders
from rocsmith.roots.machine import Machine

WHEELS = "opt/wheels/site-packages"


def is_package(path: Path) -> bool:
    return path.suffix in {".deb", ".rpm", ".whl"} or ".pkg.tar" in path.name


def unpack(machine: Machine, package: Path) -> Path:
    """A folder with the package's files as they would be installed, from "/"."""

    def make(folder: Path) -> None:
        with progress.step(f"Unpack {package.name}"):
            if package.suffix == ".deb":
                machine.unpack_deb(package, folder)
            elif package.suffix == ".rpm":
                _unpack_rpm(machine, package, folder)
            elif package.suffix == ".whl":
                make_folders(folder / WHEELS)
                unpack_wheel(package, folder / WHEELS)
            else:
                unpack_tar(package, folder)

    code = code_digest("roots/packages.py", "formats/archives.py")
    return machine.cached("subjects", digest(sha256(package), package.suffix, code), make)


def _unpack_rpm(machine: Machine, package: Path, folder: Path) -> None:
    """rpm's own converter knows every payload format, the one for files over 4 GB included."""
    with machine.scratch() as scratch:
        sandbox = machine.tool("rpm")
        sandbox = sandbox.bind(package.resolve(), "/in.rpm").bind(scratch, "/out", writable=True)
        done = sandbox.run(["sh", "-c", "rpm2archive --nocompression - </in.rpm >/out/files.tar"])
        if done.status != 0:
            raise UsageError(f"Cannot unpack {package}:\n{done.tail}")
        unpack_tar(scratch / "files.tar", folder)
