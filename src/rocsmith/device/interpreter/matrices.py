"""Lowering MFMA and WMMA: which lane and register holds each element of each matrix."""

import re
import struct
from dataclasses import dataclass

from rocsmith.device.interpreter import lanes
from rocsmith.device.interpreter.micro_ops import Emitter, Place
from rocsmith.device.interpreter.operations import fp8_format
from rocsmith.device.interpreter.registers import LANES, ROW_BYTES
from rocsmith.device.interpreter.syntax import Instruction, NotModelledError, Operand
from rocsmith.device.interpreter.vector_alu import HIGH_HALF, LOW_HALF

_NAME = re.compile(
    r"v_(?P<unit>mfma|wmma)_(?P<result>[a-z]+\d+)_\d+x(?P<columns>\d+)x(?P<depth>\d+)_?(?:\d+b_)?"
    r"(?P<a>[a-z]+\d+)(?:_(?P<b>fp8|bf8))?(?:_1k)?"
)
# As in matrices.c.
_ELEMENTS = ("f32", "f64", "i32", "xf32", "f16", "bf16", "i8", "u8", "i4", "u4")
_FP8 = 16
_FLUSHES_DENORMALS, _NEGATES, _CLAMPS, _NEGATES_ADDEND = 1, 2, 4, 8
_SHAPE = struct.Struct("8B")


@dataclass(frozen=True)
class _Layout:
    """How a result is spread over lanes. An instruction computes `blocks` separate products."""

    unit: str
    columns: int
    results: int
    """How many elements of the result a lane holds."""
    lanes: int
    is_double: bool
    repeats_inputs: bool

    @property
    def blocks(self) -> int:
        return self.results * self.lanes // self.columns**2

    def position(self, element: int, run: int) -> tuple[int, int]:
        """Return (block, row) of the result element `element` in the lanes of `run`.

        A run is a group of `columns` consecutive lanes.
        """
        runs = self.lanes // self.columns
        if self.columns == 4:
            return (run % 4, run // 4) if self.is_double else (run, element)
        block, own = divmod(element, self.results // self.blocks)
        if self.repeats_inputs or self.is_double:
            return block, runs * own + run
        if self.unit == "wmma":
            return block, 8 * (run % 2) + 4 * (run // 2) + own
        return block, own // 4 * 8 + 4 * run + own % 4


def lower(out: Emitter, instruction: Instruction) -> None:
    if not (form := _NAME.fullmatch(instruction.name)):
        raise NotModelledError("the operation")
    result, a, b, addend = instruction.operands
    sums = form["result"] if form["result"] in {"f64", "i32"} else "f32"
    repeats_inputs = form["unit"] == "wmma" and out.family.wmma_repeats_inputs
    # A 16-bit result takes half a register. RDNA3 leaves the other half unused.
    is_narrow, is_high = form["result"].endswith("16"), instruction.take_bits("op_sel")[2]
    packing = 2 if is_narrow and not repeats_inputs else 1
    count = result.count * packing // (2 if sums == "f64" else 1)
    layout = _Layout(
        unit=form["unit"],
        columns=int(form["columns"]),
        results=count,
        lanes=out.lanes,
        is_double=sums == "f64",
        repeats_inputs=repeats_inputs,
    )
    shape = _shape(out, instruction, layout, form)
    starts = _starts(out, instruction, layout)
    sources = out.whole_wave(a), _broadcast(out, b, instruction.take_number("blgp"))
    if not is_narrow:
        addends = _addends(out, addend, result.count, sums)
        to = out.whole_wave(result)
        out.emit(f"matrix_{sums}", to, *sources, addends, imm=shape, extra=starts)
        return
    wide, type_ = out.temporary(count), form["result"]
    fields = [HIGH_HALF if is_high or index % packing else LOW_HALF for index in range(count)]
    for half in out.halves():
        for index, field in enumerate(fields):
            if addend.kind == "vector":
                value = out.vector(addend.plus(index // packing))
                value = out.high_half(value) if field.start else value
            else:
                value = out.vector(addend, "h" if type_ == "f16" else "B")
            out.prepare(f"v_cvt_f32_{type_}", value, into=_row(out, wide, half, index))
    out.emit("matrix_f32", wide, *sources, wide, imm=shape, extra=starts)
    for half in out.halves():
        for index, field in enumerate(fields):
            value, to = _row(out, wide, half, index), out.result(result.plus(index // packing))
            out.emit(
                "v_cvt_f16_f32" if type_ == "f16" else "v_cvt_pk_bf16_f32", value, value, value
            )
            out.insert(to, value, field, rest=to)


def _row(out: Emitter, rows: Place, half: int, index: int) -> Place:
    return out.in_half(rows, half) + index * ROW_BYTES


def _shape(out: Emitter, instruction: Instruction, layout: _Layout, form: re.Match[str]) -> int:
    """Pack the sizes, element types and options into the immediate that matrices.c reads."""
    names = [form["a"], form["b"] or form["a"]]
    if form["a"].startswith("iu"):
        signs = instruction.take_bits("neg_lo")
        names = ["ui"[sign] + form["a"].removeprefix("iu") for sign in signs[:2]]
    if not set(names) <= {*_ELEMENTS, "fp8", "bf8"}:
        raise NotModelledError("the operation")
    types = [
        _ELEMENTS.index(name) if name in _ELEMENTS else _FP8 + fp8_format(out.family, name)
        for name in names
    ]
    negations = instruction.take_bits("neg")
    options = _NEGATES if negations[0] != negations[1] else 0
    if instruction.take_flag("clamp"):
        options |= _CLAMPS
    if negations[2]:
        options |= _NEGATES_ADDEND
    if out.family.matrices_flush_halves and form["a"].endswith("f16"):
        options |= _FLUSHES_DENORMALS
    depth, stride = int(form["depth"]), layout.columns * layout.blocks
    parts = 1 if layout.repeats_inputs else layout.lanes // stride
    if form["a"] == "iu4":
        # A lane holds at least a register of eight values, so half of a wave of 64 may hold none.
        parts = min(parts, depth // 8)
    fields = (layout.columns, layout.results, depth // parts, parts, stride, *types, options)
    return int.from_bytes(_SHAPE.pack(*fields), "little")


def _starts(out: Emitter, instruction: Instruction, layout: _Layout) -> Place:
    """Return a table with the first lane of A's row and of B's columns, for each result run."""
    # Each group of 2^cbsz blocks takes A from its block `abid`.
    group, chosen = 1 << instruction.take_number("cbsz"), instruction.take_number("abid")
    rows, columns = [], []
    for element in range(layout.results):
        for run in range(layout.lanes // layout.columns):
            block, row = layout.position(element, run)
            first = run * layout.columns if layout.repeats_inputs else 0
            rows.append(first + (block // group * group + chosen % group) * layout.columns + row)
            columns.append(first + block * layout.columns)
    padding = [0] * (2 * LANES - len(rows))
    entries = [*rows, *padding, *columns, *padding]
    table = out.temporary(4)
    for index in range(4):
        if index % 2 == 0 or len(rows) > LANES:
            out.lane_table(entries[index * LANES :][:LANES], into=table + index * ROW_BYTES)
    return table


def _broadcast(out: Emitter, b: Operand, pattern: int) -> Place:
    """Return B after the modifier blgp, which repeats or rotates groups of lanes."""
    if not pattern:
        return out.whole_wave(b)
    if pattern == 3:
        sources = [(lane + 16) % 64 for lane in range(64)]
    elif pattern < 3:
        sources = [lane % 32 + 32 * (pattern - 1) for lane in range(64)]
    else:
        sources = [lane % 16 + 16 * (pattern - 4) for lane in range(64)]
    rows = out.temporary(b.count)
    for half in out.halves():
        for index in range(b.count):
            values, _ = lanes.moved(
                out, lanes.Movement(sources, lanes.READS_INACTIVE), b.plus(index), "u"
            )
            out.prepare("v_mov_b32", values, into=_row(out, rows, half, index))
    return rows


def _addends(out: Emitter, addend: Operand, count: int, sums: str) -> Place:
    if addend.kind == "vector":
        return out.whole_wave(addend)
    rows, step = out.temporary(count), 2 if sums == "f64" else 1
    handler, type_ = ("v_mov_b64", "d") if sums == "f64" else ("v_mov_b32", "f")
    for half in out.halves():
        for index in range(0, count, step):
            out.prepare(handler, out.vector(addend, type_), into=_row(out, rows, half, index))
    return rows
