"""The workloads that a text mentions: in command lines, database keys and traces."""

import re
from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter
from typing import Any

from pydantic import TypeAdapter, ValidationError

from rocsmith.formats.pasted import Window
from rocsmith.hashing import digest
from rocsmith.libraries import blas_text
from rocsmith.libraries.command_lines import Keys
from rocsmith.libraries.miopen import driver, logged
from rocsmith.libraries.wrapping import unwrapped
from rocsmith.spec.workloads import Conv, Workload

MOST = 10_000
"""The limit on distinct mentions. Parsing more would take longer than reading the log."""
Mention = tuple[Any, ...]
"""A workload as a log names it: the kind of line, then the text that defines the workload."""

# The kinds of line, from the most detailed to the least.
_DRIVER, _GEMM, _KEY, _CALL, _UNCLEAR = range(5)
_NOTES_SHOWN = 10
_CALL_LENGTH = 4000
_CONTEXT = 90
_NEW = object()
_LOGGED_BY = re.compile(r"(?:miopen\w+:|\[LogCmd\w+\]) *+\S*+ *+$")
_ADDRESS = re.compile(r"0x[\da-f]+")
_WORKLOAD: TypeAdapter[Workload] = TypeAdapter(Workload)
_OTHER_WAY = {"forward": "backward-data", "backward-data": "forward"}


class Mentions:
    """Collects the workloads of a text, which is read one window at a time."""

    def __init__(self) -> None:
        self.overflowed = False
        self._parsed: dict[Mention, Workload | str | None] = {}
        self._inexact: dict[str, None] = {}
        self._data_type = ""

    def read(self, window: Window) -> list[tuple[int, Mention]]:
        """Return a window's mentions of workloads, each with its offset, in order."""
        text, unclear = unwrapped(window.text)
        joined = replace(window, text=text)
        every = [*_commands(joined), *_gemms(joined), *_keys(window), *self._calls(window)]
        every += ((at, (_UNCLEAR, said)) for at, said in unclear if window.start <= at < window.end)
        found = []
        for entry in sorted(every, key=itemgetter(0)):
            parsed = self._parsed.get(entry[1], _NEW)
            if parsed is _NEW and len(self._parsed) < MOST:
                parsed = self._parsed[entry[1]] = self._parse(entry[1])
            self.overflowed |= parsed is _NEW
            if parsed is not None and type(parsed) is not str:
                found.append(entry)
        return found

    def keep(self, mention: Mention) -> None:
        """Record a mention even if the limit has been reached."""
        self._parsed.setdefault(mention, self._parse(mention))

    @property
    def unreadable(self) -> list[str]:
        return list(
            dict.fromkeys(parsed for parsed in self._parsed.values() if isinstance(parsed, str))
        )

    @property
    def notes(self) -> list[str]:
        """Say which mentions are no workload, and which are not replayed exactly."""
        notes = []
        kinds = {"Not taken as a workload": self.unreadable, "Not exact": list(self._inexact)}
        for title, texts in kinds.items():
            notes += [f"{title}: {text}" for text in texts[:_NOTES_SHOWN]]
            if more := texts[_NOTES_SHOWN:]:
                notes.append(f"{title}: {len(more)} more.")
        return notes

    def workloads(self) -> dict[Mention, Workload]:
        """Return the workloads.

        Of several mentions of one problem, the most detailed one counts.
        """
        parsed = {m: w for m, w in self._parsed.items() if w and not isinstance(w, str)}
        best: dict[tuple[object, ...], tuple[int, Workload]] = {}
        chosen = {}
        for mention in sorted(parsed, key=lambda mention: mention[0]):
            workload, problem = parsed[mention], _problem(parsed[mention])
            own = (mention[0], workload)
            # A trace's type is a guess, and it has no dropout. A key does not say "transposed".
            shape = best.setdefault((problem,), own)
            typed = best.setdefault((problem, workload.dtype), own)
            form, better = shape if mention[0] == _CALL else typed
            chosen[mention] = better if form < mention[0] else workload
        return {mention: chosen[mention] for mention in parsed}

    def _parse(self, mention: Mention) -> Workload | str | None:
        """Return the workload, or the reason why the mention is not one."""
        try:
            keys, lost = _keys_of(mention)
            workload = _named(keys)
        except LookupError:
            return None  # A function with other arguments, or a trace that is cut off.
        except ValidationError as error:
            first = error.errors()[0]
            reason = f"{' '.join(map(str, first['loc'][1:2]))} {first['msg']}".strip()
        except ValueError as error:
            reason = str(error)
        else:
            if lost:
                self._inexact[f"{workload.name} is replayed without {', '.join(lost)}."] = None
            return workload
        return f"{' '.join(_as_written(mention).split())[:300]}: {reason.rstrip('.')}."

    def _calls(self, window: Window) -> Iterator[tuple[int, Mention]]:
        text, done = window.text, window.start
        for call in _within(logged.CALL, window):
            self._note_data_type(text, done, done := call.start())
            limit = call.end() + _CALL_LENGTH
            next_call = text.find("miopenStatus_t", call.end(), limit)
            end = limit if next_call < 0 else next_call
            fields = tuple(logged.DESCRIPTOR.findall(text, call.end(), end))
            if "RNN" in call[0]:
                fields += tuple(logged.STEPS.findall(text, call.end(), end))
            yield call.start(), (_CALL, call[0], fields, self._data_type)
        self._note_data_type(text, done, window.end)

    def _note_data_type(self, text: str, start: int, end: int) -> None:
        at = text.rfind("dataType = ", start, end)
        if at >= 0 and (found := logged.DATA_TYPE.match(text, at)):
            self._data_type = found[1]


def _within(pattern: re.Pattern[str], window: Window) -> Iterator[re.Match[str]]:
    return (m for m in pattern.finditer(window.text, window.start) if m.start() < window.end)


def _commands(window: Window) -> Iterator[tuple[int, Mention]]:
    text = window.text
    named = {match.start("base"): match for match in _within(driver.COMMAND, window)}
    bare = {
        match.start(): match
        for form in driver.ARGUMENTS
        for match in _within(form, window)
        if not driver.MODE_FLAG.search(text, max(match.start() - _CONTEXT, 0), match.start())
    }
    for command in (bare | named).values():
        base, flags, cut = command.groups()
        # A name with no flag after it is prose, unless the line ends there.
        if flags or cut or text[command.end()] in "\n`":
            before = _prefix(text, command.start())
            called = (
                logged.pass_in(before) if "Convolution" in before and "[Log" not in before else ""
            )
            yield command.start(), (_DRIVER, base, flags, bool(cut), called, "[LogCmd" in before)


def _prefix(text: str, start: int) -> str:
    """Return what stands before a command in its line. MIOpen's own prefix may be wrapped."""
    before = text[max(start - _CONTEXT, 0) : start]
    own = _LOGGED_BY.search(before.replace("\n ", "").replace("\n", ""))
    return own[0] if own else before.rpartition("\n")[2]


def _gemms(window: Window) -> Iterator[tuple[int, Mention]]:
    text = window.text
    for match in _within(blas_text.BENCH, window):
        yield match.start(), (_GEMM, f"{match[1] or match[2]}-bench", match[3])
    for match in _within(blas_text.TRACE, window):
        line = text[match.start() - 1 : match.end()].lstrip("_")
        yield match.start(), (_GEMM, "trace", _ADDRESS.sub("0", line))
    for match in _within(blas_text.MATMUL, window):
        yield match.start(), (_GEMM, "matmul", _ADDRESS.sub("0", match[0]))
    for match in _within(blas_text.MAPPING, window):
        if (start := text.rfind("{", max(match.start() - _CALL_LENGTH, 0), match.start())) >= 0:
            yield match.start(), (_GEMM, "mapping", _ADDRESS.sub("0", text[start : match.end()]))


def _keys(window: Window) -> Iterator[tuple[int, Mention]]:
    for ending in _within(logged.KEY_ENDING, window):
        before = window.text[max(ending.start() - 2 * _CONTEXT, 0) : ending.start()]
        yield ending.start(), (_KEY, before[len(before.rstrip("0123456789x-")) :] + ending[0])


def _keys_of(mention: Mention) -> tuple[Keys, list[str]]:
    form, *parts = mention
    if form == _UNCLEAR:
        raise ValueError("its last number may go on in the next line. Put it on one line")
    if form == _KEY:
        return logged.keys_of_key(parts[0]), []
    if form == _CALL:
        return logged.keys_of_call(parts[0], parts[1], parts[2]), []
    if form == _GEMM:
        kind, text = parts
        read = {
            "trace": blas_text.of_trace,
            "mapping": blas_text.of_mapping,
            "matmul": blas_text.of_matmul,
        }
        return blas_text.keys_of(
            read[kind](text) if kind in read else blas_text.of_bench(kind, text)
        )
    base, flags, cut, called, by_miopen = parts
    if not driver.is_known(base):
        raise ValueError("rocsmith has no such workload") if flags else KeyError(base)
    if cut:
        raise ValueError("the flag after these has no value")
    return driver.keys_of(base, flags, called=called, logged=by_miopen)


def _as_written(mention: Mention) -> str:
    form, first, *rest = mention
    if form == _GEMM:
        return f"{first}{rest[0]}" if first.endswith("-bench") else str(rest[0])
    return f"MIOpenDriver {first}{rest[0]}" if form == _DRIVER else str(first)


def _named(keys: Keys) -> Workload:
    workload = _WORKLOAD.validate_python(keys | {"name": "unnamed"})
    names = "mnk" if workload.op == "gemm" else ("steps", "batch", "input_size", "hidden")
    sizes = keys.get("input") or [keys[name] for name in names]
    words = [workload.op, workload.dtype, "x".join(map(str, sizes))[:50]]
    name = "-".join([*words, digest(workload.model_dump())[:6]])
    return workload.model_copy(update={"name": name})


def _problem(workload: Workload) -> str:
    """Return a workload's problem, without the details that only some kinds of line have."""
    keys = workload.model_dump(exclude={"name", "dtype", "dropout", "transposed", "channels_last"})
    if isinstance(workload, Conv) and workload.transposed:
        passes = sorted(_OTHER_WAY.get(direction, direction) for direction in workload.passes)
        keys |= {"input": workload.output, "output": workload.input, "passes": passes}
    return digest(keys | {"passes": sorted(keys["passes"])})
