"""Joining the lines of a command that a terminal or a mail program has wrapped.

A line break may stand for a space, split a word, or end the command. The programs' own flags and
values tell which.
"""

import re
from enum import Enum, auto

from rocsmith.libraries import blas_text
from rocsmith.libraries.miopen import driver

_PROGRAMS = ("MIOpenDriver", "rocblas-bench", "hipblaslt-bench")
# Each pattern starts with plain text, which Python finds fast.
_STARTS = [
    *(re.compile(name) for name in _PROGRAMS),
    *(re.compile(rf"{name}\w{{0,12}}\s{{1,9}}-") for name in driver.OPERATIONS),
]
_SPLIT_PROGRAMS = [re.compile(r"(?:\n ?)?+".join(name)) for name in _PROGRAMS]
_FLAGS = driver.LONG_FLAGS | blas_text.LONG_FLAGS
_VALUES = driver.WORDS | blas_text.WORDS | {f"{name}.exe" for name in _PROGRAMS}
_WORDS = _FLAGS | _VALUES
_BEGINNINGS = {word[:length] for word in _WORDS for length in range(1, len(word) + 1)}
_FLAG = re.compile(r"-(?:-[\w-]*(?:=\S*)?|[A-Za-z_!@#$%^&*~])?")
_NUMBER = re.compile(r"-?\d[\d.,x]*(?:e[-+]?\d*|(?<=,)N[CDHW]*)?")
_NEXT_LINE = re.compile(r"\s{1,200}+([^\s`;|>)]{1,200}+)([^\n]{0,2000})")
_QUOTES = "\"',"
_LONGEST_LINE, _MOST_LINES = 2000, 400


class _Break(Enum):
    SPACE = auto()
    IN_WORD = auto()
    IN_LAST_NUMBER = auto()
    """Or else the command has ended, and the next line is a number."""
    END = auto()


def unwrapped(text: str) -> tuple[str, list[tuple[int, str]]]:
    """Return the text with each command on one line, and the commands that cannot be joined.

    Those are blanked out, and listed with their offsets. The text keeps its length.
    """
    for split in _SPLIT_PROGRAMS:
        text = split.sub(lambda found: "".join(found[0].split()).rjust(len(found[0])), text)
    pieces, unclear = [], []
    copied = seen = 0
    for start in sorted(found.start() for form in _STARTS for found in form.finditer(text)):
        if start < seen:
            continue
        command, seen, is_clear = _joined(text, start)
        if not is_clear:
            unclear.append((start, command))
            command = ""
        if len(command) < seen - start or "\n" in text[start:seen]:
            pieces += [text[copied:start], command.ljust(seen - start)]
            copied = seen
    return "".join([*pieces, text[copied:]]), unclear


def _joined(text: str, start: int) -> tuple[str, int, bool]:
    """Return the command at `start`, its end, and whether each of its line breaks is understood."""
    end = text.find("\n", start, start + _LONGEST_LINE)
    if end < 0:
        return text[start : start + 1], start + 1, True
    command, widths = text[start:end], []
    for _ in range(_MOST_LINES):
        if not (following := _NEXT_LINE.match(text, end)):
            break
        word, rest = following.groups()
        kind = _kind_of_break(command.rsplit(None, 2)[-2:], word, rest)
        if kind is _Break.END:
            break
        earliest = max(end - _LONGEST_LINE, 0)
        widths.append(end - max(text.rfind("\n", earliest, end), earliest))
        if kind is _Break.IN_LAST_NUMBER:
            if command[-1].isspace() or text.count("\n", end, following.start(1)) > 1:
                break
            # A terminal wraps every line at the same width.
            if len(widths) < 2 or widths[-1] != widths[-2]:
                return f"{command} {word}", following.end(1), False
        command = command.rstrip() + (" " if kind is _Break.SPACE else "") + word + rest
        end = following.end()
    return command, end, True


def _kind_of_break(before: list[str], word: str, rest: str) -> _Break:
    """Judge a line break by the two words before it, the word after it, and that line's rest."""
    previous, left = (part.strip(_QUOTES) for part in ["", *before][-2:])
    right = word.strip(_QUOTES)
    whole = (before[-1] + word).strip(_QUOTES).partition("=")[0]
    if left in {"\\", "^", "`"}:
        return _Break.SPACE
    if left in {"-", "--"}:
        return _Break.IN_WORD
    if _FLAG.fullmatch(right) or right in {"\\", "^"}:
        return _Break.SPACE
    is_known = whole.rstrip(".:") in _WORDS or (whole in _BEGINNINGS and not rest.strip())
    if is_known or (right.startswith(("_", "=")) and (_FLAG.match(left) or _FLAG.match(previous))):
        return _Break.IN_WORD
    if left.startswith(_PROGRAMS):
        return _Break.SPACE if right in _BEGINNINGS else _Break.END
    goes_on = _FLAG.fullmatch(next(iter(rest.split(None, 1)), "").strip(_QUOTES)) is not None
    if _FLAG.fullmatch(left):
        if "=" not in left:
            return _after_a_flag(left, right, rest, goes_on=goes_on)
        previous, _, left = left.partition("=")
        whole = left + right
        if not left or whole in _VALUES:
            return _Break.IN_WORD
    if not _FLAG.fullmatch(previous) or (right in {"1", "2"} and rest.startswith(">")):
        return _Break.END
    return _after_a_value(left, right, rest, whole=whole, goes_on=goes_on)


def _after_a_value(left: str, right: str, rest: str, *, whole: str, goes_on: bool) -> _Break:
    if _NUMBER.fullmatch(whole):
        if goes_on:
            return _Break.IN_WORD
        is_prose = re.match(r"\s+[A-Za-z\[(]", rest)
        return _Break.END if is_prose else _Break.IN_LAST_NUMBER
    # The rest of a word that is not known, such as a solver's name, may fill its line.
    goes_on |= not rest.strip()
    is_whole = (left in _VALUES and len(left) > 1) or _NUMBER.fullmatch(left)
    return _Break.IN_WORD if goes_on and not is_whole and not _is_program(right) else _Break.END


def _after_a_flag(flag: str, right: str, rest: str, *, goes_on: bool) -> _Break:
    if _is_program(right):
        return _Break.END
    # If a value and then a flag follow, this word is the second part of an unknown flag.
    is_unknown = flag.startswith("--") and flag not in _FLAGS
    if is_unknown and right[:1].isalpha() and re.match(r"\s+[^\s-]\S*\s+-", rest):
        return _Break.IN_WORD
    is_value = right.rstrip(".") in _BEGINNINGS or _NUMBER.fullmatch(right)
    return _Break.SPACE if goes_on or is_value or not rest.strip() else _Break.END


def _is_program(word: str) -> bool:
    return any(name in word for name in _PROGRAMS)
