"""Keeping a program's output in bounded memory, without losing a line that shows a fault."""

from rocsmith.findings.signatures import sightings
from rocsmith.libraries.mentions import MOST
from rocsmith.libraries.registry import LIBRARIES

_HEAD, _TAIL = 8 << 20, 1 << 20


class BoundedOutput:
    """Keeps the start and the end of an output, and the faults and workloads in its middle."""

    def __init__(self) -> None:
        self._head, self._tail, self._dropped = bytearray(), bytearray(), 0
        self._commands: dict[bytes, None] = {}
        self._faults: dict[str, bytes] = {}

    def write(self, data: bytes) -> int:
        if len(self._head) < _HEAD:
            self._head += data
        elif not self._tail and b"\n" in data and not self._head.endswith(b"\n"):
            line, newline, rest = data.partition(b"\n")
            self._head += line + newline
            self._tail += rest
        else:
            self._tail += data
        if len(self._tail) > 2 * _TAIL:
            cut = self._tail.rfind(b"\n", 0, -_TAIL) + 1 or _TAIL
            self._sift(bytes(self._tail[:cut]))
            del self._tail[:cut]
        return len(data)

    def getvalue(self) -> bytes:
        if not self._dropped:
            return bytes(self._head + self._tail)
        note = f"== {self._dropped:,} bytes are left out here, except for these lines".encode()
        middle = (note, *self._commands, *self._faults.values(), b"== the end of the output")
        return b"\n".join([self._head, *middle, self._tail])

    def _sift(self, block: bytes) -> None:
        self._dropped += len(block)
        for code, seen in sightings(block).items():
            self._faults.setdefault(
                code, "\n".join(dict.fromkeys((seen.line, seen.matched))).encode()
            )
        text = block.decode(errors="replace")
        for library in LIBRARIES:
            if library.log.workload and len(self._commands) < MOST:
                self._commands |= dict.fromkeys(library.log.workload.findall(block))
            if library.log.error and (error := library.log.error.search(text)):
                self._faults.setdefault(library.name, error[0][:1000].encode())
