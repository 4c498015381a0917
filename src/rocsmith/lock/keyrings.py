"""OpenPGP keys as users save them: binary or armoured, under any name, with any line ends."""

import base64
import binascii
import codecs
import re
import textwrap

from rocsmith.errors import UsageError
from rocsmith.spec.project import Project

_BEGIN, _END = (f"-----{edge} PGP PUBLIC KEY BLOCK-----" for edge in ("BEGIN", "END"))
_PUBLIC_KEY_TAGS = {b"\x98", b"\x99", b"\x9a", b"\xc6"}
"""The first byte of a public key packet, in the old and the new framing."""


def binary(project: Project, file: str) -> bytes:
    """Return the keys in a file of the project, without armour."""
    data = project.path(file).read_bytes()
    if data[:1] in _PUBLIC_KEY_TAGS:
        return data
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_wide else "utf-8", errors="replace")
    keys = [_decoded(block) for block in re.findall(f"(?s){_BEGIN}(.*?){_END}", text)]
    if not keys or any(key[:1] not in _PUBLIC_KEY_TAGS for key in keys):
        raise UsageError(
            f"{file} is not an OpenPGP public key, or it is damaged.",
            fix="Download the archive's key again, or write it with `gpg --export`.",
        )
    return b"".join(keys)


def armoured(keys: bytes) -> str:
    lines = textwrap.wrap(base64.b64encode(keys).decode(), 64)
    return "\n".join([_BEGIN, "", *lines, _END, ""])


def _decoded(block: str) -> bytes:
    """Decode the inside of an armour, but for its headers and its checksum."""
    lines = (line.strip() for line in block.splitlines())
    body = "".join(line for line in lines if ":" not in line and not re.fullmatch("=.{4}", line))
    try:
        return base64.b64decode(body, validate=True)
    except (binascii.Error, ValueError):
        return b""
