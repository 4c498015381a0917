"""The repair that adds a missing wait to Tensile's assembly kernels for DGEMM.

Those kernels clear their accumulators by loading them from an LDS address that is out of range.
When k is too small for the main loop, they jump over it and over its waits. If k or alpha is 0, no
wait follows before the accumulators are read. The jump has a word to spare for one.
"""

import hashlib
import re
import struct
from pathlib import Path

from rocsmith.errors import BuildError
from rocsmith.formats import offload
from rocsmith.subjects.sandbox import Sandbox

# v_mov_b32 vN, 0xf00000, and then any number of ds_read_b32 and ds_read_b64.
_CLEARING = re.compile(
    rb"\xff\x02.[\x7e\x7f]\0\0\xf0\0(?:\0\0[\x6c\xec][\xd8\xda]....)+", re.DOTALL
)
# s_cmp_eq_u32, s_cbranch_scc0, s_getpc_b64, s_add_i32 sT, DISTANCE, 4, and then one of two ends.
_JUMP = re.compile(
    rb"..\x06\xbf..\x84\xbf\0\x1c.\xbe(?P<sum>\xff\x84(?P<temporary>.)\x81)(?P<distance>...\0)"
    # s_add_u32 sLOW, sLOW, sT
    rb"(?:(?P<low>.)(?P=temporary)(?P=low)\x80"
    # s_cmp_ge_i32 sT, 0, and s_cbranch_scc1 to the code for a jump forward
    rb"|(?P<test>(?P=temporary)\x80\x03\xbf)(?P<forward>..)\x85\xbf)",
    re.DOTALL,
)
_WAIT = struct.pack("<I", 0xBF8CC07F)  # s_waitcnt lgkmcnt(0)
_LITERAL, _ADD, _BRANCH = 0xFF, 0x80, b"\x82\xbf"  # s_add_u32 and s_branch


def add_waits(tools: Sandbox, file: Path, scratch: Path) -> int:
    """Repair a code object or a bundle, and return how many of its kernels have changed."""
    compression, content = offload.expanded(file.read_bytes())
    repaired, count = with_waits(content, file.name)
    if not count:
        return 0
    if compression:
        (scratch / "bundle").write_bytes(repaired)
        packing = ["pigz", "--zlib", "--no-name", "--force", "/work/bundle"]
        tools.bind(scratch, "/work", writable=True).run(packing).check(f"Compressing {file.name}")
        packed = (scratch / "bundle.zz").read_bytes()
        md5 = hashlib.md5(repaired, usedforsecurity=False).digest()
        with_zlib = offload.Compression(compression.version, offload.ZLIB)
        repaired = with_zlib.header(len(packed), len(repaired), md5) + packed
    file.unlink()  # A staged file is a hard link into the cache.
    file.write_bytes(repaired)
    file.chmod(0o644)
    return count


def with_waits(code: bytes, name: str) -> tuple[bytes, int]:
    """Return machine code of the same length with a wait in each such jump, and their number."""
    repaired, places = bytearray(code), [found.end() for found in _CLEARING.finditer(code)]
    for place in places:
        if not (jump := _JUMP.match(code, place)):
            raise BuildError(f"Cannot add a wait to {name}, which has unknown code at {place:#x}.")
        if low := jump["low"]:
            distance = int.from_bytes(jump["distance"], "little") + 4
            addition = struct.pack("<4BI", ord(low), _LITERAL, ord(low), _ADD, distance)
            repaired[jump.start("sum") : jump.end()] = addition + _WAIT
        else:
            repaired[jump.start("test") : jump.end()] = _WAIT + jump["forward"] + _BRANCH
    return bytes(repaired), len(places)
