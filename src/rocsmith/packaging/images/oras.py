"""Running the toolbox's ORAS, the client that talks to container registries.

It runs on the host with the user's environment, and not in a sandbox. So it finds Docker's logins
and credential helpers, the CA certificates and the proxies itself, and rocsmith handles no secret.
"""

import ipaddress
import re
import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from rocsmith import process
from rocsmith.errors import MachineError
from rocsmith.packaging.images.oci import full_name
from rocsmith.subjects.roots import Roots

_HTTPS_PORT = 443
_HANDSHAKE_SECONDS = 30
# ORAS quotes a malformed login of config.json, and the query of an upload's URL may be a token.
_SECRETS = re.compile(r"""(?<=auth ')(?s:.*)(?=' does not conform)|(?<=\?)[^\s"]+""")
_REFUSED = re.compile(r"unauthorized|denied: |credential not found", re.IGNORECASE)


class RegistryError(MachineError):
    """ORAS failed. The message has its output, with secrets left out."""


@dataclass(frozen=True)
class RemoteRepository:
    """One repository of a registry."""

    oras: tuple[str, ...]
    """The command that runs ORAS."""
    name: str
    """The repository's name, starting with its registry."""
    plain_http: bool

    @classmethod
    def named(cls, roots: Roots, name: str) -> Self:
        """`name` is read as Docker reads it, so one with no registry is on Docker Hub."""
        name = full_name(name)
        return cls(roots.command("oras", "oras"), name, plain_http=_uses_plain_http(name))

    @property
    def registry(self) -> str:
        return self.name.partition("/")[0]

    def push_image(self, archive: Path, *, digest: str, tag: str) -> None:
        """Copy the image with that digest from an OCI archive."""
        self._run(
            ["cp", "--from-oci-layout", f"--to-plain-http={self.plain_http}"],
            operands=[f"{archive.absolute()}@{digest}", f"{self.name}:{tag}"],
        )

    def push_blob(self, file: Path) -> None:
        self._run(
            ["blob", "push", f"--plain-http={self.plain_http}"],
            operands=[self.name, str(file.absolute())],
        )

    def push_manifest(self, file: Path) -> None:
        """Push a manifest with no tag. If it has a subject, it becomes a referrer of that."""
        self._run(
            ["manifest", "push", f"--plain-http={self.plain_http}"],
            operands=[self.name, str(file.absolute())],
        )

    def _run(self, command: Sequence[str], *, operands: Sequence[str]) -> None:
        done = process.run([*self.oras, *command, "--", *operands])
        if done.status == 0:
            return
        output = process.Finished(done.status, _SECRETS.sub("...", done.output)).tail
        if _REFUSED.search(output):
            cause = f"{self.registry} did not accept your login, or you have none for it."
            raise RegistryError(f"{cause}\n{output}")
        raise RegistryError(f"ORAS says:\n{output}")


def _uses_plain_http(name: str) -> bool:
    """Return whether a repository's registry is on loopback and does not speak TLS."""
    address = urlsplit(f"//{name}")
    host = address.hostname or ""
    if not _is_loopback(host):
        return False
    try:
        ssl.get_server_certificate((host, address.port or _HTTPS_PORT), timeout=_HANDSHAKE_SECONDS)
    except OSError:
        return True
    return False


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
