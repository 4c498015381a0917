"""For a log with no known cause: its first real error, and a command that would reproduce it."""

import functools
import re
import shlex
from dataclasses import dataclass

import re2

from rocsmith.findings.signatures import Signature, Signatures
from rocsmith.formats.pasted import Window
from rocsmith.triage.causes import faults_in
from rocsmith.triage.rules import RULES

_PROMPT = re2.compile(RULES["prompt"].encode())
_SETTING = re.compile(r"[A-Za-z_]\w*=")
_LOOK_BACK = 1 << 16


@dataclass(frozen=True)
class LoggedLine:
    line: int
    text: str


@functools.cache
def _signatures() -> Signatures:
    return Signatures(RULES["errors"])


def _is_no_noise(_: Signature, line: str) -> bool:
    return all(seen.signature.code != "harmless-message" for seen in faults_in(line.encode(), 0))


class FirstErrorFinder:
    def __init__(self) -> None:
        self._first: dict[str, tuple[LoggedLine, list[str]]] = {}

    def read(self, window: Window, data: bytes, start: int) -> None:
        """Scan a window. `data` is its text in UTF-8, and `start` the offset to scan from."""
        if "telling" in self._first:
            return
        found = _signatures().first_matches(data, start, only=_is_no_noise)
        for seen in sorted(found, key=lambda seen: seen.offset):
            if seen.signature.code not in self._first:
                error = LoggedLine(window.first_line + data.count(b"\n", 0, seen.offset), seen.line)
                self._first[seen.signature.code] = (error, _command_before(data, seen.offset))

    @property
    def _best(self) -> tuple[LoggedLine | None, list[str]]:
        return self._first.get("telling") or self._first.get("bare") or (None, [])

    @property
    def error(self) -> LoggedLine | None:
        return self._best[0]

    def reproduction(self, target: str | None, workloads: str | None) -> str:
        """Return a rocsmith command. `workloads` names the log, if it has any."""
        card = ["--gfx", target] if target else []
        if workloads:
            return shlex.join(["rocsmith", "smoke", "/", *card, "--workload", workloads])
        words, settings = list(self._best[1]), []
        while words and _SETTING.match(words[0]):
            settings += ["--env", words.pop(0)]
        return shlex.join(["rocsmith", "run", "/", *card, *settings, "--", *(words or ["COMMAND"])])


def _command_before(data: bytes, offset: int) -> list[str]:
    """Return the words of the last command that was typed at a prompt, up to any pipe."""
    typed = _PROMPT.findall(data[max(offset - _LOOK_BACK, 0) : offset])
    line = typed[-1].decode(errors="replace").replace("\\\n", " ") if typed else ""
    try:
        words = shlex.split(re.split(r"\s\d?[|&<>]|;\s", line)[0])
    except ValueError:
        return []
    program = next((word for word in words if not _SETTING.match(word)), "")
    return [] if program in RULES["not_gpu_programs"] or not line.isprintable() else words
