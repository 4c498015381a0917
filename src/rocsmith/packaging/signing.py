"""Signatures by the host's gpg, which has the user's keys, agent and smart cards."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from rocsmith import process
from rocsmith.atomic import replacing
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import MachineError, UsageError
from rocsmith.subjects.sandboxes import Sandboxes


@dataclass(frozen=True)
class Signer:
    gpg: tuple[str, ...]
    fingerprint: str

    def sign(self, path: Path, signature: Path, *style: str) -> None:
        with replacing(signature) as partial:
            key = ("--local-user", self.fingerprint, "--digest-algo", "SHA256")
            done = process.run([*self.gpg, *key, "--output", str(partial), *style, "--", str(path)])
            if done.status != 0:
                raise UsageError(f"gpg cannot sign with {self.fingerprint}:\n{done.tail}")

    def export(self, path: Path) -> None:
        with replacing(path) as partial:
            command = [*self.gpg, "--armor", "--output", str(partial), "--export", self.fingerprint]
            process.run(command).check("Exporting the public key")

    def sign_rpm(self, cache: ResultCache, sandboxes: Sandboxes, package: Path) -> None:
        """rpmsign runs in the sandbox, where no key is. So it is asked twice: once for what it
        wants signed, and once to put in the signature that the host has made of that.
        """
        with cache.scratch() as scratch, replacing(package) as copy:
            shutil.copyfile(package, copy)
            sandbox = sandboxes.tool("packaging").bind(scratch, "/job", writable=True)
            sandbox = sandbox.bind(copy.parent, "/out", writable=True)

            def rpmsign(in_place_of_gpg: str) -> process.Finished:
                (scratch / "gpg").write_text(in_place_of_gpg)
                macros = (
                    "_gpg_name none",
                    "__gpg_sign_cmd /bin/sh sh /job/gpg %{__signature_filename}",
                )
                defined = (word for macro in macros for word in ("--define", macro))
                return sandbox.run(["rpmsign", *defined, "--resign", f"/out/{copy.name}"])

            asked = rpmsign("cat >/job/header; exit 1")
            if not (scratch / "header").exists():
                asked.check(f"Signing {package.name}")
            self.sign(scratch / "header", scratch / "signature", "--detach-sign", "--no-armor")
            rpmsign('cat >/dev/null; cp /job/signature "$1"').check(f"Signing {package.name}")


@contextmanager
def signer(key: str) -> Iterator[Signer]:
    """`key` names a key of the user's keyring, or is a file with a secret key."""
    if not shutil.which("gpg"):
        raise MachineError("Signing takes gpg, which is not installed.")
    if not Path(key).is_file():
        yield _with_key(("gpg", "--batch"), key, "--", key)
        return
    with tempfile.TemporaryDirectory() as home:
        gpg = ("gpg", "--batch", "--homedir", home)
        try:
            process.run([*gpg, "--import", "--", key])
            yield _with_key(gpg, key)
        finally:
            process.run(["gpgconf", "--homedir", home, "--kill", "all"])


def _with_key(gpg: tuple[str, ...], key: str, *search: str) -> Signer:
    listed = process.run([*gpg, "--with-colons", "--list-secret-keys", *search]).output
    records = [line.split(":") for line in listed.splitlines()]
    found = [after[9] for each, after in pairwise(records) if each[0] == "sec"]
    if len(found) != 1:
        raise UsageError(
            f'gpg finds {len(found) or "no"} secret keys for "{key}".',
            fix="Name one that `gpg --list-secret-keys` shows, or a file that has one.",
        )
    return Signer(gpg, found[0])
