"""Making the micro-ops of one instruction.

A handler is the C function that executes a micro-op. It works on one half of a wave of 64, or on a
whole wave of 32. A row is one 32-bit value for each of those 32 lanes.

One letter gives the type of a handler's result and of each source:

    w u q   integers of 16, 32 and 64 bits     l     a signed one of 64
    h f d   floats of 16, 32 and 64 bits       H B   two f16, two bf16
    m       a mask with a bit for each lane
"""

import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith.device.interpreter import registers
from rocsmith.device.interpreter.families import Family
from rocsmith.device.interpreter.registers import LANES, ROW_BYTES, scalar_place, vector_place
from rocsmith.device.interpreter.syntax import NotModelledError, Operand
from rocsmith.formats import elf

WIDE, NARROW, REAL = frozenset("qld"), frozenset("wh"), frozenset("hfd")
ALL_LANES = scalar_place(registers.ALL_LANES)
_EXEC = scalar_place(registers.EXEC)

Place = int
"""Where an op finds a value: a byte offset in the wave's state or, if negative, a constant."""

_ENTRY = struct.Struct("8x48s8s")  # HandlerEntry and Op in wave.h.
_OP = struct.Struct("<6Q4I")
OP_SIZE = _OP.size
_BITS_64 = (1 << 64) - 1
_CONSTANT_ROWS, _CONSTANT_SCALAR = 1, 2  # As in code.c.


@dataclass(frozen=True)
class Handler:
    number: int
    result: str
    sources: str
    has_carry: bool


def handlers_in(library: Path) -> dict[str, Handler]:
    """Read the table of handlers from the interpreter's shared library."""
    handlers = {}
    for number, fields in enumerate(_ENTRY.iter_unpack(elf.content(library, "handlers"))):
        name, types = (field.rstrip(b"\0").decode() for field in fields)
        handlers[name] = Handler(
            number, types[:1], types[1:].removesuffix("+"), types.endswith("+")
        )
    return handlers


def constant(value: int) -> Place:
    """Return the place of a vector constant: a value of up to 64 bits, in every lane."""
    return ~((value & _BITS_64) << 2 | _CONSTANT_ROWS)


def scalar_constant(value: int) -> Place:
    return ~((value & _BITS_64) << 2 | _CONSTANT_SCALAR)


def bits_of(real: float, type_: str) -> int:
    """Encode an inline float in its operand's precision. 16-bit integers get single precision."""
    code = "<d" if type_ in WIDE else "<e" if type_ in "hH" else "<f"
    bits = int.from_bytes(struct.pack(code, real), "little")
    return bits >> 16 if type_ == "B" else bits


def value_of(operand: Operand, type_: str) -> int:
    """Return the bits of a constant operand."""
    if operand.kind == "real":
        return bits_of(operand.real, type_)
    if operand.kind == "literal" and 0 <= operand.number < 1 << 32:
        if type_ == "d":
            return operand.number << 32
        if type_ == "l":
            return (operand.number ^ 1 << 31) - (1 << 31)
    if operand.kind in {"other", "vector", "scalar"}:
        raise NotModelledError("this kind of operand")
    return operand.number


class Emitter:
    """Collects the micro-ops of one instruction.

    Ops from `prepare` run before those from `emit`, for both halves of the wave. So no source is
    read after the instruction has begun to write its results.
    """

    def __init__(
        self, handlers: Mapping[str, Handler], family: Family, lanes: int, mode: int
    ) -> None:
        self.handlers, self.family, self.lanes, self.mode = handlers, family, lanes, mode
        self.half, self.exec = 0, _EXEC
        """The half of the wave that ops are being emitted for, and the place of its EXEC mask."""
        self.ends_run = False
        """Whether decoding stops here, as the instruction never falls through or sets the mode."""
        self._early: list[bytes] = []
        self._late: list[bytes] = []
        self._written: set[Place] = set()
        self._splats: dict[tuple[int, bool], Place] = {}
        self._rows = self._scalars = 0

    def ops(self) -> bytes:
        return b"".join(self._early + self._late)

    def halves(self) -> Iterator[int]:
        """Make each half of the wave the current one in turn, and yield its index."""
        for half in range(self.lanes // LANES):
            self.half, self.exec = half, _EXEC + 4 * half
            yield half
        self.half, self.exec = 0, _EXEC

    def handler(self, name: str) -> Handler:
        if name not in self.handlers:
            raise NotModelledError("the operation")
        return self.handlers[name]

    def emit(
        self,
        name: str,
        result: Place = 0,
        *sources: Place,
        imm: int = 0,
        extra: int = 0,
        mask: Place | None = None,
    ) -> Place:
        """Add an op for the active lanes of this half, or for those in `mask`."""
        lanes = self.exec if mask is None else mask
        self._late.append(self._op(name, result, sources, imm, extra, lanes))
        self._written.add(result)
        return result

    def prepare(
        self,
        name: str,
        *sources: Place,
        imm: int = 0,
        extra: int = 0,
        into: Place | None = None,
        mask: Place = ALL_LANES,
    ) -> Place:
        """Add an early op for every lane of this half. Return the temporary that it fills."""
        result = self.temporary() if into is None else into
        self._early.append(self._op(name, result, sources, imm, extra, mask))
        return result

    def _op(
        self, name: str, result: Place, sources: Sequence[Place], imm: int, extra: int, mask: Place
    ) -> bytes:
        values, kinds = [*sources, 0, 0, 0], 0
        if min(values) < 0:
            for index, place in enumerate(sources):
                if place < 0:
                    values[index], kinds = ~place >> 2, kinds | (~place & 3) << 2 * index
        a, b, c = values[:3]
        number = self.handler(name).number
        return _OP.pack(number, a, b, c, imm & _BITS_64, kinds, result, mask, extra, 0)

    # Places

    def temporary(self, rows: int = 2) -> Place:
        """Allocate temporary rows in the current half. They are reserved in the other half too."""
        self._rows += rows
        assert self._rows <= registers.TEMPORARY_ROWS
        return registers.row_place(self.half, self._rows - rows)

    def in_half(self, place: Place, half: int) -> Place:
        """Given the place of rows in the first half, return that of the same rows in `half`."""
        return place + registers.row_place(half, 0) - registers.row_place(0, 0)

    def as_operand(self, temporary: Place) -> Operand:
        """Return an operand that names temporary rows of the first half."""
        return Operand("vector", (temporary - vector_place(0, 0)) // ROW_BYTES)

    def scalar_temporary(self) -> Place:
        """Allocate a pair of temporary scalars."""
        self._scalars += 2
        return scalar_place(registers.SCALAR_TEMPORARIES[self._scalars - 2])

    def result(self, operand: Operand) -> Place:
        if operand.kind == "vector":
            return vector_place(self.half, operand.number)
        if operand.kind not in {"scalar", "null"}:
            raise NotModelledError("this kind of result")
        return scalar_place(operand.number if operand.kind == "scalar" else registers.SINK)

    def mask_result(self, operand: Operand) -> Place:
        return self.result(operand) + 4 * self.half

    def whole_wave(self, operand: Operand) -> Place:
        """Return the place of a vector register that an op reads in both halves."""
        if operand.kind != "vector":
            raise NotModelledError("this kind of operand")
        return vector_place(0, operand.number)

    def scalar(self, operand: Operand, type_: str = "u") -> Place:
        if operand.kind == "scalar":
            return scalar_place(operand.number)
        return scalar_constant(value_of(operand, type_))

    def vector(self, operand: Operand, type_: str = "u") -> Place:
        """Return rows that have an operand's value in each lane, without its modifiers."""
        if type_ == "m":
            if operand.kind == "scalar":
                return scalar_place(operand.number + self.half)
            return scalar_constant(value_of(operand, "q") >> LANES * self.half)
        if operand.kind == "vector":
            place = vector_place(self.half, operand.number)
            return self.prepare("v_mov_b32", place) if place in self._written else place
        if operand.kind == "scalar":
            return self._splat(operand.number, is_wide=type_ in WIDE)
        return constant(value_of(operand, type_))

    def _splat(self, number: int, *, is_wide: bool) -> Place:
        if (number, is_wide) not in self._splats:
            rows = self._splats[number, is_wide] = self.prepare("splat", scalar_place(number))
            if is_wide:
                self.prepare("splat", scalar_place(number + 1), into=rows + ROW_BYTES)
        return self._splats[number, is_wide]

    def lane_table(self, values: Sequence[int], into: Place | None = None) -> Place:
        """Return a row that holds a constant for each of the 32 lanes. Each must be below 256."""
        *sources, last = struct.unpack("<4Q", bytes(values))
        return self.prepare("lane_table", *sources, imm=last, into=into)

    # Fields of a register

    def high_half(self, place: Place) -> Place:
        return self.prepare("v_lshrrev_b32", constant(16), place)

    def insert(
        self, into: Place, value: Place, field: range, *, rest: Place, mask: Place | None = None
    ) -> None:
        """Write the low bits of `value` to the bits `field`, and those of `rest` to the others."""
        bits = constant((1 << field.stop) - (1 << field.start))
        self.emit("insert_bits", into, value, rest, bits, imm=field.start, mask=mask)
