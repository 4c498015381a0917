"""Reading pasted text: cleaned of markup, and cut into windows so that memory use is bounded."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from rocsmith.compression import DAMAGE, decompressed

_BLOCK = 1 << 20
_MARGIN = 1 << 13
# Colour codes: first as a terminal gets them, then with their ESC lost or written out as text.
_COLOUR = re.compile(r"\x1b(?:\[[\d;?]{0,40}[A-Za-z]|\(B)")
_SPELT_COLOUR = re.compile(r"\[(?:\d{1,3}(?:;\d{1,3}){0,9}[mK]|m(?!\w)|K(?!\w))(?:\[K)?")
_SPELT_ESCAPES = ("^[[", "\\033[", "\\x1b[", "\\u001b[", "\\e[", "\u241b[", "\ufffd[", "ESC[")
_PREFIXES = re.compile(
    r"""\n(?!\n)(?:[ \t]{0,16}+(?:
        >+                                                      # A quotation
        | \[?\d{4}-\d\d-\d\d[T ][\d:.,]{5,20}Z?\]?(?:\ \d\d[OE]\+?)?:? | \[[\d:. ]{5,20}\]  # Times
        | \[(?:rank|default)\d+\]:? | \[\d+,\d+\]<std\w+>: | \d{1,5}:(?=\ ) | \([^\n()]{0,60}pid=[^\n()]{0,60}\)
        | \#\d+\ \d+\.\d+ | [\w.-]{1,60}+(?<=\d)\ ++\|        # docker build and compose
    ))++""",  # noqa: E501
    re.VERBOSE,
)
_TYPOGRAPHY = {
    **dict.fromkeys("\xa0\u202f\u2009", " "),
    **dict.fromkeys("\u2018\u2019", "'"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\u2010\u2011\u2013\u2212", "-"),
    **dict.fromkeys("\ufeff\u200b", ""),
    "\u2014": "--",
}
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&#x27;": "'", "&nbsp;": " "}
_IN_JSON = {"\\r": "", "\\n": "\n", "\\t": "\t", '\\"': '"', "\\u003c": "<", "\\u003e": ">"}


@dataclass(frozen=True)
class Window:
    """A piece of a log.

    Matches that start in text[start:end] belong to it, and the rest is context.
    """

    text: str
    start: int
    end: int
    first_line: int
    """The number of the line that `text` starts in."""

    def line_at(self, offset: int) -> int:
        return self.first_line + self.text.count("\n", 0, offset)


class Pasted:
    """A log in any usual encoding or compression. Reading `windows` sets its attributes."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.is_blank = True
        self.is_binary = False
        self.damage = ""
        """Why the rest of a compressed file could not be read."""

    def windows(self) -> Iterator[Window]:
        # Every line is preceded by a line break, the first one too.
        before, line, waiting = "", 0, ""
        for block in self._cleaned():
            waiting += block
            if len(waiting) > _BLOCK:
                text, waiting = before + waiting, waiting[-_MARGIN:]
                yield Window(text, len(before), len(text) - _MARGIN, line)
                before = text[-2 * _MARGIN : -_MARGIN]
                line += text.count("\n", 0, -2 * _MARGIN)
        text = f"{before}{waiting}\n"
        yield Window(text, len(before), len(text), line)

    def _cleaned(self) -> Iterator[str]:
        rest, is_json = "\n", None
        for block in self._decoded():
            is_json = (
                re.match(r'\s*(\[\s*)?\{\s*"', block) is not None if is_json is None else is_json
            )
            self.is_blank &= block.isspace() or not block
            text = (rest + block).replace("\r\n", "\n")
            # Cut at white space, so that no escape or entity is split between two blocks.
            cut = next((at for c in "\n " if (at := text.rfind(c, -_MARGIN)) >= 0), len(text) - 1)
            text, rest = text[:cut], text[cut:]
            yield _clean(text, is_json=is_json)
        yield _clean(rest, is_json=bool(is_json))

    def _decoded(self) -> Iterator[str]:
        decoder = None
        for block in self._blocks():
            if decoder is None:
                decoder = codecs.getincrementaldecoder(_encoding(block[:4096]))("replace")
                text = decoder.decode(block)
                odd = re.findall(r"[\0-\6\ufffd]", text[:4096])
                self.is_binary = len(odd) * 10 > len(text[:4096])
            else:
                text = decoder.decode(block)
            yield text.replace("\0", "")

    def _blocks(self) -> Iterator[bytes]:
        # Read in small pieces, so that little is lost before a damaged part.
        stream, block = decompressed(self._file), bytearray()
        read = getattr(stream, "read1", stream.read)
        try:
            while piece := read(_MARGIN * 8):
                block += piece
                if len(block) >= _BLOCK:
                    yield bytes(block)
                    block.clear()
        except (*DAMAGE, OSError) as error:
            self.damage = str(error)
        yield bytes(block)


def _encoding(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    unmarked = {"utf-16-le": head[1:64:2], "utf-16-be": head[0:64:2]}
    return next((name for name, high in unmarked.items() if high == bytes(32)), "utf-8-sig")


def _clean(text: str, *, is_json: bool) -> str:
    replacements = _IN_JSON if is_json else {}
    if not text.isascii():
        replacements = replacements | _TYPOGRAPHY
    if "&" in text:
        replacements = replacements | _ENTITIES
    for old, new in replacements.items():
        text = text.replace(old, new)
    text = _COLOUR.sub("", text.replace("\r", "\n"))
    if _SPELT_COLOUR.search(text):
        for escape in _SPELT_ESCAPES:
            text = text.replace(escape, "\x1b[")
        text = _SPELT_COLOUR.sub("", _COLOUR.sub("", text))
    return _PREFIXES.sub("\n", text)
