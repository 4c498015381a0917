"""apt, dnf and pacman repositories, indexed by the locked tools. Each is a folder of its own."""

import filecmp
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import format_datetime
from pathlib import Path

from rocsmith.atomic import replacing
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.archives import unpack_tar
from rocsmith.formats.tars import write_tar
from rocsmith.formats.tree import is_regular, walk
from rocsmith.packaging.signing import Signer
from rocsmith.subjects.sandbox import Sandbox
from rocsmith.subjects.sandboxes import Sandboxes

NAME = "rocsmith"
"""The apt suite, and the pacman repository."""


@dataclass(frozen=True)
class RepositoryKind:
    name: str
    names: str
    """A pattern for the names of its files."""
    pool: str
    """The folder for its packages."""
    index: Callable[[Sandbox, Path, int], None]
    """Writes the indexes of /repo into /index, which is the folder given."""
    signatures: dict[str, tuple[str, ...]]
    """Each signature's file, with the index that it signs and gpg's options."""


def _index_apt(sandbox: Sandbox, _index: Path, epoch: int) -> None:
    script = f"""
        mkdir -p /index/dists/{NAME}/main/binary-amd64 /index/dists/{NAME}/main/source
        for kind in packages:binary-amd64/Packages sources:source/Sources; do
            file=/index/dists/{NAME}/main/${{kind#*:}}
            apt-ftparchive ${{kind%:*}} pool >/tmp/unsorted
            apt-sortpkgs /tmp/unsorted >$file
            xz --keep --threads=1 $file
        done
        apt-ftparchive "$@" release /index/dists/{NAME} >/tmp/Release
        mv /tmp/Release /index/dists/{NAME}"""
    fields = {"Origin": NAME, "Suite": NAME, "Codename": NAME, "Components": "main"}
    fields |= {
        "Architectures": "amd64",
        "Date": format_datetime(datetime.fromtimestamp(epoch, UTC)),
    }
    options = (f"-oAPT::FTPArchive::Release::{key}={value}" for key, value in fields.items())
    sandbox.run(["sh", "-euc", script, "sh", *options], cwd="/repo").check("apt-ftparchive")


def _index_dnf(sandbox: Sandbox, _index: Path, epoch: int) -> None:
    dated = (f"--revision={epoch}", "--set-timestamp-to-revision")
    command = ["createrepo_c", "--quiet", "--no-database", *dated, "--outputdir=/index", "/repo"]
    sandbox.run([*command, "--general-compress-type=gz"]).check("createrepo_c")


def _index_pacman(sandbox: Sandbox, index: Path, epoch: int) -> None:
    script = f"repo-add --quiet --prevent-downgrade /index/{NAME}.db.tar /repo/*.pkg.tar.zst"
    sandbox.run(["sh", "-c", script]).check("repo-add")
    # repo-add's tars hold the clock's time, and not every web server follows its links.
    for kind in ("db", "files"):
        (index / f"{NAME}.{kind}").unlink()
        (entries := index / "entries").mkdir()
        unpack_tar(index / f"{NAME}.{kind}.tar", entries)
        write_tar(entries, index / f"{NAME}.{kind}", epoch)
        shutil.rmtree(entries)
        (index / f"{NAME}.{kind}.tar").unlink()


_BINARY, _ARMOURED = ("--detach-sign", "--no-armor"), ("--detach-sign", "--armor")
APT = RepositoryKind(
    "apt",
    r"\.(deb|dsc|debian\.tar\.xz|orig(-[\w-]+)?\.tar\.\w+)$",
    "pool",
    _index_apt,
    {
        f"dists/{NAME}/InRelease": (f"dists/{NAME}/Release", "--clearsign"),
        f"dists/{NAME}/Release.gpg": (f"dists/{NAME}/Release", *_ARMOURED),
    },
)
DNF = RepositoryKind(
    "dnf",
    r"\.rpm$",
    "packages",
    _index_dnf,
    {"repodata/repomd.xml.asc": ("repodata/repomd.xml", *_ARMOURED)},
)
PACMAN = RepositoryKind(
    "pacman",
    r"\.pkg\.tar\.zst$",
    ".",
    _index_pacman,
    {f"{NAME}.{kind}.sig": (f"{NAME}.{kind}", *_BINARY) for kind in ("db", "files")},
)


def add(kind: RepositoryKind, folder: Path, packages: Sequence[Path]) -> None:
    for package in packages:
        with replacing(folder / kind.pool / package.name) as partial:
            shutil.copyfile(package, partial)


def sign_packages(
    cache: ResultCache, sandboxes: Sandboxes, kind: RepositoryKind, folder: Path, signer: Signer
) -> None:
    """apt has no signatures on packages: its signed index vouches for them."""
    for package in sorted((folder / kind.pool).iterdir()):
        if package.name.endswith(".rpm"):
            signer.sign_rpm(cache, sandboxes, package)
        elif package.name.endswith(".pkg.tar.zst"):
            signer.sign(package, package.with_name(f"{package.name}.sig"), *_BINARY)


def write_index(
    cache: ResultCache, sandboxes: Sandboxes, kind: RepositoryKind, folder: Path, epoch: int
) -> None:
    """Write the indexes. A changed index loses its signature, which clients would refuse."""
    for package in (folder / kind.pool).glob("*.rpm"):
        os.utime(package, (epoch, epoch))  # dnf's index has these times.
    with cache.scratch() as index:
        sandbox = sandboxes.tool("packaging").bind(folder, "/repo")
        kind.index(sandbox.bind(index, "/index", writable=True), index, epoch)
        made = [str(path.relative_to(index)) for path in walk(index) if is_regular(path)]
        signed = {name for name, *_ in kind.signatures.values()}
        # The top index comes last, so that a client never finds it before its parts.
        for name in sorted(made, key=signed.__contains__):
            if not ((folder / name).is_file() and filecmp.cmp(index / name, folder / name, False)):
                for signature in (s for s, (of, *_) in kind.signatures.items() if of == name):
                    (folder / signature).unlink(missing_ok=True)
                with replacing(folder / name) as partial:
                    shutil.copyfile(index / name, partial)
    for old in folder.glob("repodata/*.xml.gz"):
        if f"repodata/{old.name}" not in made:
            old.unlink()


def sign_index(kind: RepositoryKind, folder: Path, signer: Signer) -> None:
    for signature, (index, *style) in kind.signatures.items():
        signer.sign(folder / index, folder / signature, *style)


def has_index(kind: RepositoryKind, folder: Path) -> bool:
    return any((folder / index).exists() for index, *_ in kind.signatures.values())


def has_signature(kind: RepositoryKind, folder: Path) -> bool:
    return any((folder / signature).exists() for signature in kind.signatures)


def is_signed(kind: RepositoryKind, folder: Path) -> bool:
    return all((folder / signature).exists() for signature in kind.signatures)
