"""Finding a library that a backtrace, or a listing of ldd, shows in two copies."""

import itertools
import posixpath
from collections.abc import Iterator

import re2

from rocsmith.findings.signatures import Sighting, Signature
from rocsmith.triage.rules import RULES

_LOADED = re2.compile(
    rf"(?:(?:from|=>|\]|\(in) +|\n *|\()(/[^\s()]*/({RULES['loaded_once']})[\d.-]*\.so[\w.-]*)"
    r"(?:\n|\r| ?\(|\+0x|\[0x)".encode()
)
_FRAME = re2.compile(rb"from |0x[\da-f]+")
_ANOTHER_PROCESS = re2.compile(rb"#0 |\[ ?0\] |[$#>] +(?:ldd|gdb)|\(gdb\)|```|\n\n|linux-vdso")
_MOST_FRAMES, _LONGEST_GAP = 500, 8000


def second_copies(data: bytes) -> Iterator[Sighting]:
    """Yield each frame whose library an earlier frame of the same process has at another path."""
    paths: dict[bytes, str] = {}
    end = 0
    for found in itertools.islice(_LOADED.finditer(data), _MOST_FRAMES):
        start, gap_start, end = found.start(1), end, found.end(1)
        if not _FRAME.search(data, found.start(), end + 40):
            continue
        if start - gap_start > _LONGEST_GAP or _ANOTHER_PROCESS.search(data, gap_start, start):
            paths.clear()
        path = posixpath.normpath(found[1].decode(errors="replace"))
        if (first := paths.setdefault(found[2], path)) != path:
            is_llvm = found[2] in {b"libLLVM", b"libamd_comgr"}
            code = "llvm-duplicate-in-process" if is_llvm else "library-loaded-twice"
            line = f"{path} (and before it {first})"
            yield Sighting(Signature(code, "two paths"), start, line, line)
