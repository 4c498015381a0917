"""Parsing an instruction from the text that LLVM's disassembler prints."""

import functools
import re
from dataclasses import dataclass, replace
from typing import Literal

from rocsmith.device.interpreter import registers
from rocsmith.knowledge import known

SPELLINGS = known("device/interpreter/spellings.yaml")
_RESPELLINGS = [(re.compile(old), new) for old, new in SPELLINGS["respellings"].items()]
# A word may have commas and spaces inside its brackets. An operand is followed by a comma.
_WORD = re.compile(r"((?:[^\s,(\[]+|\([^)]*\)+|\[[^]]*\])+)(,?)")
_REGISTER = re.compile(r"(v|a|s|ttmp)\[?(\d+)(?::(\d+)\])?(\.[lh])?")
_WRAPPED = re.compile(r"(neg|sext|lit)\((.*)\)")
_INTEGER = re.compile(r"-?(0x[0-9a-f]+|\d+)")
_REAL = re.compile(r"-?\d+\.\d+")


class NotModelledError(Exception):
    """The message names what the interpreter lacks, such as "the modifier gds"."""


@dataclass(frozen=True)
class Operand:
    kind: Literal["vector", "scalar", "integer", "literal", "real", "null", "other"]
    """Inline constants are "integer" or "real". A "literal" is an extra word in the encoding."""
    number: int = 0
    """A register's number, with AGPRs after the VGPRs, or an integer's value."""
    real: float = 0
    count: int = 1
    neg: bool = False
    abs: bool = False
    sext: bool = False
    high: bool = False
    """The operand is the high half of its register."""

    def plus(self, registers_on: int) -> "Operand":
        """Return the single register that is `registers_on` after this one."""
        return replace(self, number=self.number + registers_on, count=1)


NULL = Operand("null")
_NAMED = {
    "null": NULL,
    "off": NULL,
    **{name: Operand("scalar", number) for name, number in registers.NAMED.items()},
    "vcc": Operand("scalar", registers.VCC, count=2),
    **{name: Operand("integer", value) for name, value in registers.APERTURES.items()},
}


@dataclass(slots=True)
class Instruction:
    name: str
    """The mnemonic, normalised by spellings.yaml to the spelling of the handlers."""
    operands: list[Operand]
    modifiers: dict[str, str]
    """The modifiers that no `take_` method has consumed yet. A bare flag has the value "1"."""
    code: bytes

    @property
    def word(self) -> int:
        """The first 32 bits of the encoding."""
        return int.from_bytes(self.code[:4], "little")

    def take_flag(self, name: str) -> bool:
        return self.modifiers.pop(name, None) is not None

    def take_number(self, name: str, default: int = 0) -> int:
        return int(self.modifiers.pop(name), 0) if name in self.modifiers else default

    def take_list(self, name: str) -> list[int]:
        """Take a modifier such as op_sel:[1,0]. The list is empty if there is none."""
        text = self.modifiers.pop(name, None)
        return [int(item) for item in text[1:-1].split(",")] if text else []

    def take_bits(self, name: str, default: int = 0) -> list[int]:
        """Take a list with a bit for each source, padded with `default` to at least three."""
        return [*self.take_list(name), default, default, default]


def parse(text: str, code: bytes) -> Instruction:
    mnemonic, _, rest = text.strip().partition(" ")
    if rest and rest.count(" ") == rest.count(", ") and "(" not in rest:  # It has no modifier.
        return Instruction(respelt(mnemonic), list(map(_operand, rest.split(", "))), {}, code)
    operands, modifiers, is_operand = [], {}, True
    for word, comma in _WORD.findall(rest):
        if is_operand:
            operands.append(_operand(word))
        else:
            name, _, value = word.partition(":")
            modifiers[name] = value or "1"
        is_operand = bool(comma)
    return Instruction(respelt(mnemonic), operands, modifiers, code)


@functools.cache
def respelt(mnemonic: str) -> str:
    for pattern, replacement in _RESPELLINGS:
        mnemonic = pattern.sub(replacement, mnemonic)
    return mnemonic


@functools.lru_cache(maxsize=1 << 14)
def _operand(text: str) -> Operand:
    if text in _NAMED:
        return _NAMED[text]
    if found := _REGISTER.fullmatch(text):
        file, first = found[1], int(found[2])
        return Operand(
            "vector" if file in "va" else "scalar",
            first + {"a": registers.AGPRS, "ttmp": registers.TTMPS}.get(file, 0),
            count=int(found[3] or first) - first + 1,
            high=found[4] == ".h",
        )
    if _INTEGER.fullmatch(text):
        return Operand("literal" if "x" in text else "integer", int(text, 0))
    if _REAL.fullmatch(text):
        return Operand("real", real=float(text))
    if text.startswith("-"):
        return replace(_operand(text[1:]), neg=True)
    if text.startswith("|"):
        return replace(_operand(text[1:-1]), abs=True)
    if found := _WRAPPED.fullmatch(text):
        inner = _operand(found[2])
        return replace(inner, neg=found[1] == "neg" or inner.neg, sext=found[1] == "sext")
    return Operand("other")
