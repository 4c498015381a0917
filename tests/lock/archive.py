"""A small signed Debian archive."""

import hashlib
import lzma
from email.utils import format_datetime

import pysequoia

from tests.support import deb


class Archive:
    def __init__(self, folder):
        self.folder = folder
        self.key = pysequoia.Tsk.generate("archive <archive@localhost>")

    @property
    def public_key(self):
        return str(self.key.extract_certificate())

    def publish(self, suite, packages, date, valid_until=None, files=None, listed=()):
        """`packages` maps "name version" to more control fields, and `files` to members.

        `listed` has the stanzas of packages that are only in the index.
        """
        stanzas = list(listed)
        for title, fields in packages.items():
            name, version = title.split()
            control = f"Package: {name}\nVersion: {version}\nArchitecture: amd64\n{fields}"
            control = control.strip() + "\nDescription: test\n"
            members = [
                (f"usr/share/{name}", None),
                (f"usr/share/{name}/version", version.encode()),
                *(files or {}).get(title, ()),
            ]
            data = deb(control, members)
            path = f"pool/{name}_{version}_amd64.deb"
            self._write(path, data)
            sha256 = hashlib.sha256(data).hexdigest()
            stanzas.append(f"{control}Filename: {path}\nSize: {len(data)}\nSHA256: {sha256}\n")
        plain = "\n".join(stanzas).encode()
        indexes = {"Packages": plain, "Packages.xz": lzma.compress(plain)}
        self._write(f"dists/{suite}/main/binary-amd64/Packages.xz", indexes["Packages.xz"])
        release = f"Suite: {suite}\nDate: {format_datetime(date, usegmt=True)}\n"
        if valid_until:
            release += f"Valid-Until: {format_datetime(valid_until, usegmt=True)}\n"
        release += "Architectures: amd64\nComponents: main\nSHA256:\n"
        for name, data in indexes.items():
            release += f" {hashlib.sha256(data).hexdigest()} {len(data)} main/binary-amd64/{name}\n"
        clear = pysequoia.SignatureMode.CLEAR
        signed = pysequoia.sign(self.key.signer(), release.encode(), mode=clear)
        self._write(f"dists/{suite}/InRelease", signed)

    def _write(self, path, data):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(data)
