"""Installing a wheel into a tree, with each of its files in the folder of its scheme."""

import zipfile
from pathlib import Path
from typing import BinaryIO

import installer
from installer.destinations import SchemeDictionaryDestination
from installer.exceptions import InstallerError
from installer.records import Hash, RecordEntry
from installer.sources import WheelFile
from installer.utils import Scheme, copyfileobj_with_hashing

from rocsmith.errors import UsageError
from rocsmith.formats.archives import Unpacker, reading


class _InsideTree(SchemeDictionaryDestination):
    """Writes through an Unpacker, so that no file lands outside the tree."""

    unpacker: Unpacker

    def write_to_fs(
        self, scheme: Scheme, path: str, stream: BinaryIO, is_executable: bool
    ) -> RecordEntry:
        place = self.unpacker.vacant(f"{self.scheme_dict[scheme]}/{path}")
        with place.open("xb") as file:
            hashed, size = copyfileobj_with_hashing(stream, file, self.hash_algorithm)
        place.chmod(0o755 if is_executable or scheme == "scripts" else 0o644)
        return RecordEntry(path, Hash(self.hash_algorithm, hashed), size)


def install_wheel(path: Path, name: str, folder: Path, site: str) -> None:
    """Install the wheel at `path` into the tree in `folder`, below /usr/local.

    `name` is the wheel's original file name, and `site` is the tree's site-packages.
    """
    schemes = {"purelib": site, "platlib": site, "scripts": "/usr/local/bin", "data": "/usr/local"}
    schemes["headers"] = f"/usr/local/include/{name.partition('-')[0]}"
    destination = _InsideTree(
        schemes, interpreter="/usr/bin/python3", script_kind="posix", destdir=str(folder)
    )
    destination.unpacker = Unpacker(folder, path)
    with reading(path) as file, zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            destination.unpacker.count(member.file_size)
        archive.filename = name
        try:
            installer.install(WheelFile(archive), destination, {})
        except (InstallerError, KeyError, AssertionError) as error:
            raise UsageError(f"Cannot install {name}: {error}.") from None
