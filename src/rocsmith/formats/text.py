"""Decoding the text files of a user's project."""

import codecs


def decoded(content: bytes) -> str:
    """Return a file's text, with LF line ends and no byte-order mark."""
    # PowerShell's `echo 1.0 > VERSION` writes UTF-16.
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
