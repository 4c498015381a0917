"""Reading the JUnit XML that programs write. It may be damaged, huge or hostile."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from rocsmith.formats.tree import is_regular
from rocsmith.results.rows import LONGEST_MESSAGE, Row, RowStatus, bounded

_ROOTS = {"testsuites", "testsuite"}
_CHUNK, _LONGEST_TAG = 1 << 20, 1 << 24
_MOST_ROWS, _DEEPEST, _LONGEST_NAME = 2_000_000, 100, 2000
_STATUSES: Mapping[str, RowStatus] = {
    **dict.fromkeys(("fail", "failed", "failure", "error"), "fail"),
    **dict.fromkeys(("notrun", "disabled", "skip", "skipped", "suppressed"), "skip"),
}
# CTest counts these as failures, but its XML shows them as skipped.
_COULD_NOT_START = ("Unable to find executable", "Required Files Missing", "Fixture dependency")


@dataclass
class XmlFile:
    name: str
    rows: list[Row] = field(default_factory=list)
    is_junit: bool = True
    damage: str = ""
    """Why some of its tests may be missing from `rows`."""


class _RefusedError(Exception):
    pass


def files_in(folder: Path) -> Iterator[XmlFile]:
    """Read each file below a folder that is named or starts like JUnit XML. No link is followed."""
    waiting = [folder]
    while waiting:
        path = waiting.pop()
        name = os.fsencode(path.relative_to(folder)).decode(errors="replace")
        try:
            if path.is_symlink():
                if _leads_out(path, folder) and name.lower().endswith(".xml"):
                    yield XmlFile(name, damage="it is a link that leads out of the folder")
            elif path.is_dir():
                waiting += sorted(path.iterdir(), reverse=True)
            elif path.is_file() and (name.lower().endswith(".xml") or _starts_like_junit(path)):
                yield read(path, name)
        except OSError as error:
            yield XmlFile(name, damage=str(error.strerror))


def _leads_out(link: Path, folder: Path) -> bool:
    target = link.readlink()
    if target.is_relative_to("/tmp/out"):  # $ROCSMITH_OUT, as the program saw it.
        link, target = folder / "link", target.relative_to("/tmp/out")
    return not Path(os.path.normpath(link.parent / target)).is_relative_to(folder)


def _starts_like_junit(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(1024)
    return start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and b"<testsuite" in start


def read(path: Path, name: str = "") -> XmlFile:
    """Return a file's tests, as far as it can be read."""
    reader = _Reader(XmlFile(name))
    if not is_regular(path):
        return XmlFile(name, damage="it is missing")
    try:
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK):
                reader.parser.Parse(chunk)
                if file.tell() - reader.parser.CurrentByteIndex > _LONGEST_TAG:
                    raise _RefusedError("it has a tag of over 16 MiB")
        reader.parser.Parse(b"", True)
        if reader.claims_failures and not any(row.status == "fail" for row in reader.file.rows):
            raise _RefusedError("it counts failures, but has no test that failed")
    except (expat.ExpatError, _RefusedError, LookupError, ValueError) as error:
        reader.file.damage = str(error) if reader.file.is_junit else ""
    return reader.file


class _Reader:
    def __init__(self, file: XmlFile) -> None:
        self.file = file
        self.claims_failures = False
        self.parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.EntityDeclHandler = self._text, self._entity
        self._open: list[str] = []
        self._suite = self._name = self._message = self._output = ""
        self._status: RowStatus = "pass"

    def _entity(self, *_declaration: object) -> None:
        raise _RefusedError("it declares entities")

    def _start(self, tag: str, attributes: Mapping[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if not self._open and tag not in _ROOTS:
            self.file.is_junit = False
            raise _RefusedError
        if len(self._open) > _DEEPEST or len(self.file.rows) >= _MOST_ROWS:
            raise _RefusedError(f"it is nested too deeply, or has over {_MOST_ROWS:,} tests")
        is_in_test = "testcase" in self._open
        self._open.append(tag)
        message = attributes.get("message", "")[:LONGEST_MESSAGE]
        if tag in _ROOTS:
            self._suite = attributes.get("name", "")[:_LONGEST_NAME]
            counts = (attributes.get(key, "") for key in ("failures", "errors"))
            self.claims_failures |= any(count.strip("0 ").isdecimal() for count in counts)
        elif tag == "testcase":
            self._begin_test(attributes)
        elif tag in {"failure", "error"} and not is_in_test:
            self.file.rows.append(Row(self._suite or tag, "fail", bounded(message)))
        elif tag in {"failure", "error"}:
            self._status, self._message = "fail", self._message or message
        elif tag == "skipped" and self._status != "fail":
            self._status = "fail" if message.startswith(_COULD_NOT_START) else "skip"
            self._message = message

    def _begin_test(self, attributes: Mapping[str, str]) -> None:
        # GoogleTest's listing has the form of a report, with no class and no result.
        is_listed = "line" in attributes and not {"classname", "time", "status"} & attributes.keys()
        name = attributes.get("name", "")
        group = self._suite if is_listed else attributes.get("classname", "")
        self._name = ".".join(filter(None, dict.fromkeys((group, name))))[:_LONGEST_NAME]
        said = (attributes.get(key, "").lower() for key in ("status", "result"))
        stated = next((_STATUSES[word] for word in said if word in _STATUSES), None)
        self._status = "not-run" if is_listed else stated or "pass"
        self._message = self._output = ""
        if attributes.get("result") == "suppressed" or attributes.get("status") == "disabled":
            self._message = "It is disabled."

    def _text(self, text: str) -> None:
        if self._open[-1] in {"failure", "error", "skipped"} and not self._message:
            self._message = text.strip()[:LONGEST_MESSAGE]
        elif self._open[-1] == "system-out" and self._status == "fail":
            self._output = (self._output + text)[-LONGEST_MESSAGE // 2 :]

    def _end(self, _tag: str) -> None:
        if self._open.pop() == "testcase":
            name = self._name or self._suite or "(no name)"
            self.file.rows.append(
                Row(name, self._status, bounded(f"{self._message}\n{self._output}"))
            )
