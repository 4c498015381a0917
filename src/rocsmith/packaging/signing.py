"""Signing with the host's gpg, which has the user's keys, agent and smart cards."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from rocsmith import process
from rocsmith.atomic import replacing
from rocsmith.errors import MachineError, UsageError

BINARY = ("--detach-sign", "--no-armor")
ARMOURED = ("--detach-sign", "--armor")
INLINE = ("--clearsign",)


@dataclass(frozen=True)
class Signer:
    gpg: tuple[str, ...]
    fingerprint: str

    def sign(self, path: Path, signature: Path, style: Sequence[str]) -> None:
        with replacing(signature) as partial:
            key = ("--local-user", self.fingerprint, "--digest-algo", "SHA256")
            done = process.run([*self.gpg, *key, "--output", str(partial), *style, "--", str(path)])
            if done.status != 0:
                raise UsageError(f"gpg cannot sign with {self.fingerprint}:\n{done.tail}")

    def export(self, path: Path) -> None:
        """Write the public key."""
        with replacing(path) as partial:
            command = [*self.gpg, "--armor", "--output", str(partial), "--export", self.fingerprint]
            process.run(command).check("Exporting the public key")


@contextmanager
def signer(key: str) -> Iterator[Signer]:
    """Yield a signer for a key of the user's keyring, or for a file that has a secret key."""
    if not shutil.which("gpg"):
        raise MachineError("Signing takes gpg, which is not installed.")
    if not Path(key).is_file():
        yield _with_key(("gpg", "--batch"), key, search=["--", key])
        return
    with tempfile.TemporaryDirectory() as home:
        gpg = ("gpg", "--batch", "--homedir", home)
        try:
            process.run([*gpg, "--import", "--", key])
            yield _with_key(gpg, key, search=[])
        finally:
            process.run(["gpgconf", "--homedir", home, "--kill", "all"])


def _with_key(gpg: tuple[str, ...], key: str, *, search: Sequence[str]) -> Signer:
    listed = process.run([*gpg, "--with-colons", "--list-secret-keys", *search]).output
    records = [line.split(":") for line in listed.splitlines()]
    # The record after that of a secret key has its fingerprint.
    found = [after[9] for record, after in pairwise(records) if record[0] == "sec"]
    if len(found) != 1:
        raise UsageError(
            f'gpg finds {len(found) or "no"} secret keys for "{key}".',
            fix="Name one that `gpg --list-secret-keys` shows, or a file that has one.",
        )
    return Signer(gpg, found[0])
