"""The apt repository, indexed by the locked apt-ftparchive."""

from datetime import UTC, datetime
from email.utils import format_datetime
from pathlib import Path

from rocsmith.packaging import signing
from rocsmith.packaging.repositories import NAME, RepositoryKind, Signature
from rocsmith.subjects.sandbox import Sandbox

_SUITE = f"dists/{NAME}"
_INDEX = f"""
    mkdir -p /index/{_SUITE}/main/binary-amd64 /index/{_SUITE}/main/source
    for kind in packages:binary-amd64/Packages sources:source/Sources; do
        file=/index/{_SUITE}/main/${{kind#*:}}
        apt-ftparchive ${{kind%:*}} pool >/tmp/unsorted
        apt-sortpkgs /tmp/unsorted >$file
        xz --keep --threads=1 $file
    done
    apt-ftparchive "$@" release /index/{_SUITE} >/tmp/Release
    mv /tmp/Release /index/{_SUITE}
"""


def _index(sandbox: Sandbox, _folder: Path, epoch: int) -> None:
    fields = {
        "Origin": NAME,
        "Suite": NAME,
        "Codename": NAME,
        "Components": "main",
        "Architectures": "amd64",
        "Date": format_datetime(datetime.fromtimestamp(epoch, UTC)),
    }
    options = (f"-oAPT::FTPArchive::Release::{key}={value}" for key, value in fields.items())
    sandbox.run(["sh", "-euc", _INDEX, "sh", *options], cwd="/repo").check("apt-ftparchive")


APT = RepositoryKind(
    name="apt",
    names=r"\.(deb|dsc|debian\.tar\.xz|orig(-[\w-]+)?\.tar\.\w+)$",
    pool="pool",
    index=_index,
    signatures={
        f"{_SUITE}/InRelease": Signature(f"{_SUITE}/Release", signing.INLINE),
        f"{_SUITE}/Release.gpg": Signature(f"{_SUITE}/Release", signing.ARMOURED),
    },
)
