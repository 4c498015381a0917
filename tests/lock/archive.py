"""A small signed Debian archive."""

import gzip
import hashlib
import lzma
from email.utils import format_datetime

import pysequoia

from tests.support import deb

_COMPRESS = {".xz": lzma.compress, ".gz": gzip.compress, "": bytes}


class Archive:
    def __init__(self, folder, *, served=".xz", detached=False):
        """Each list is served only with the ending `served`. `detached` gives Release.gpg."""
        self.folder, self.served, self.detached = folder, served, detached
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
            stanzas.append(self.add(control, deb(control, members)))
        self.index(suite, {"main": stanzas}, date, valid_until)

    def index(self, suite, stanzas, date, valid_until=None):
        """Write and sign a suite's index. `stanzas` has those of each component."""
        top = suite if suite.endswith("/") else f"dists/{suite}"
        release = f"Suite: {suite}\n"
        for field, time in (("Date", date), ("Valid-Until", valid_until)):
            if time:
                release += f"{field}: {format_datetime(time, usegmt=True)}\n"
        release += f"Architectures: amd64\nComponents: {' '.join(stanzas)}\nSHA256:\n"
        for component, listed in stanzas.items():
            name = "Packages" if suite.endswith("/") else f"{component}/binary-amd64/Packages"
            for ending, compress in _COMPRESS.items():
                data = compress("\n".join(listed).encode())
                release += f" {hashlib.sha256(data).hexdigest()} {len(data)} {name}{ending}\n"
                if ending == self.served:
                    self._write(f"{top}/{name}{ending}", data)
        mode = pysequoia.SignatureMode.DETACHED if self.detached else pysequoia.SignatureMode.CLEAR
        signed = pysequoia.sign(self.key.signer(), release.encode(), mode=mode)
        self._write(f"{top}/Release.gpg" if self.detached else f"{top}/InRelease", signed)
        if self.detached:
            self._write(f"{top}/Release", release.encode())

    def add(self, control, data):
        """Put a .deb into the pool, and return its stanza."""
        name, version = (line.split()[1] for line in control.splitlines()[:2])
        self._write(path := f"pool/{name}_{version}_amd64.deb", data)
        sha256 = hashlib.sha256(data).hexdigest()
        return f"{control}Filename: {path}\nSize: {len(data)}\nSHA256: {sha256}\n"

    def _write(self, path, data):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(data)
