"""MFMA and WMMA, against NumPy's product of the matrices that the registers hold.

The layouts are those of AMD's Matrix Instruction Calculator. The operands are such that every sum
is exact, so the order of a sum does not matter.
"""

import re
from dataclasses import dataclass

import numpy as np

from tests.interpreter.oracles import values
from tests.interpreter.oracles.fp8 import FNUZ, OCP
from tests.interpreter.oracles.machines import CDNA, CDNA2_UP, CDNA3_UP, GFX11, GFX12
from tests.interpreter.oracles.model import GROUP_SIZE, Kernel, Program, Result

_EIGHT_BIT_PAIRS = ("fp8_fp8", "fp8_bf8", "bf8_fp8", "bf8_bf8")
_EIGHT_BIT = " ".join(f"f32_{s}_{p}" for s in ("16x16x32", "32x32x16") for p in _EIGHT_BIT_PAIRS)
_BEFORE_CDNA3 = CDNA - CDNA3_UP
_MFMA = (
    (CDNA, "f32_32x32x1f32 f32_16x16x1f32 f32_4x4x1f32 f32_32x32x2f32 f32_16x16x4f32"),
    (CDNA, "f32_32x32x4f16 f32_16x16x4f16 f32_4x4x4f16 f32_32x32x8f16 f32_16x16x16f16"),
    (CDNA, "i32_32x32x4i8 i32_16x16x4i8 i32_4x4x4i8"),
    (_BEFORE_CDNA3, "i32_32x32x8i8 i32_16x16x16i8 f32_32x32x2bf16 f32_16x16x2bf16"),
    (_BEFORE_CDNA3, "f32_4x4x2bf16 f32_32x32x4bf16 f32_16x16x8bf16"),
    (CDNA2_UP, "f32_32x32x4bf16_1k f32_16x16x4bf16_1k f32_4x4x4bf16_1k f32_32x32x8bf16_1k"),
    (CDNA2_UP, "f32_16x16x16bf16_1k f64_16x16x4f64 f64_4x4x4f64"),
    (CDNA3_UP, "i32_16x16x32_i8 i32_32x32x16_i8"),
    (FNUZ, f"f32_16x16x8_xf32 f32_32x32x4_xf32 {_EIGHT_BIT}"),
    (OCP & CDNA, f"{_EIGHT_BIT} i32_16x16x64_i8 i32_32x32x32_i8"),
    (OCP & CDNA, "f32_16x16x32_f16 f32_32x32x16_f16 f32_16x16x32_bf16 f32_32x32x16_bf16"),
)
_WIDTHS = {"f64": 64, "f32": 32, "xf32": 32, "i32": 32, "f16": 16, "bf16": 16}
_WIDTHS |= {"fp8": 8, "bf8": 8, "i8": 8, "u8": 8, "i4": 4, "u4": 4}
# The bits of an 8-bit float's fraction, and the bias of its exponent in the OCP format.
_EIGHT_BIT_FIELDS = {"fp8": (3, 7), "bf8": (2, 15)}


@dataclass(frozen=True)
class _Operand:
    """A matrix of each block, and where its elements are."""

    element: str
    shape: tuple[int, int, int]
    """Blocks, rows and columns. B is held transposed."""
    places: np.ndarray
    """For each lane and each of its slots, the index of an element of the flattened matrices."""

    @property
    def bytes_per_lane(self):
        return max(4, self.places.shape[1] * _WIDTHS[self.element] // 8)

    def packed(self, codes):
        """Return the bytes of each lane's registers, padded to whole 64-bit words."""
        slots, width = codes.ravel()[self.places], _WIDTHS[self.element]
        if width == 4:
            slots, width = slots[:, ::2] & 15 | slots[:, 1::2] << 4, 8
        data = np.ascontiguousarray(slots.astype(f"u{width // 8}")).view(np.uint8)
        return np.pad(data, ((0, 0), (0, -data.shape[1] % 8)))


def _placed(element, shape, wave, slots, locate):
    """`locate` gives the block, row and column that a lane holds in a slot."""
    lane, slot = np.indices((wave, slots))
    return _Operand(element, shape, np.ravel_multi_index(locate(lane, slot), shape))


def _encoded(element, numbers):
    if element[0] in "iu":
        return numbers.astype(np.int64)
    if element == "bf16":
        return numbers.astype(np.float32).view(np.uint32) >> 16
    size = _WIDTHS[element] // 8
    return numbers.astype(f"f{size}").view(f"u{size}")


def _drawn(random, operand, on):
    """Return random matrices, as numbers and as the codes of their elements."""
    element, shape = operand.element, operand.shape
    if element in _EIGHT_BIT_FIELDS:
        fraction_bits, bias = _EIGHT_BIT_FIELDS[element]
        sign, exponent = random.integers(0, 2, shape), random.integers(-2, 3, shape)
        fraction = random.integers(0, 1 << fraction_bits, shape)
        biased = exponent + bias + (on == FNUZ)
        numbers = (-1.0) ** sign * (1 + fraction / (1 << fraction_bits)) * 2.0**exponent
        return numbers, sign << 7 | biased << fraction_bits | fraction
    if element[0] in "iu":
        span = 1 << min(_WIDTHS[element], 20)
        numbers = random.integers(0, span, shape) - (span // 2 if element[0] == "i" else 0)
    else:
        numbers = random.integers(-3, 4, shape)
    return numbers.astype(np.float64), _encoded(element, numbers)


def _kernel(name, call, operands, on, wave, seen=lambda a, b, c: (a, b, c)):
    """`call` is an expression of A, B and C. `seen` applies its modifiers to the matrices."""
    random, inputs, expected = values.generator(name), [], []
    result = operands[2]
    for _ in range(GROUP_SIZE // wave):
        numbers, codes = zip(*(_drawn(random, operand, on) for operand in operands), strict=True)
        a, b, c = seen(*numbers)
        product = a @ b.transpose(0, 2, 1) + c + 0.0
        inputs.append(np.hstack([o.packed(code) for o, code in zip(operands, codes, strict=True)]))
        expected.append(result.packed(_encoded(result.element, product)))
    lines, word = [], 0
    for letter, operand in zip("ABC", operands, strict=True):
        lines.append(f"Registers<{operand.bytes_per_lane}> {letter}(in + {word});")
        word += -(-operand.bytes_per_lane // 8)
    lines.append(f"auto D = {call}; __builtin_memcpy(out, &D, sizeof D);")
    wanted = np.vstack(expected).view(np.uint64)
    return Kernel(
        name,
        body="\n".join(lines),
        inputs=np.vstack(inputs).view(np.uint64),
        results=tuple(Result(f"{call}, word {word}", "u64") for word in range(wanted.shape[1])),
        on=on,
        waves=(wave,),
        expected=wanted,
    )


def _mfma(name, on, *, cbsz=0, abid=0, blgp=0):
    parts = re.fullmatch(r"(\w+?)_(\d+)x\d+x(\d+)_?([a-z]+\d+)(?:_(\w+8)|_1k)?", name)
    result, size, depth = parts[1], int(parts[2]), int(parts[3])
    elements = parts[4], parts[5] or parts[4]
    # A lane holds this many elements of a row, at least. Blocks fill the lanes that are left.
    fewest = {"f16": 4, "bf16": 4 if name.endswith("_1k") else 2, "i8": 4}.get(elements[0], 1)
    run = max(fewest, size * depth // 64)
    blocks = 64 * run // (size * depth)

    def factor(lane, slot):
        return lane // size % blocks, lane % size, lane // (size * blocks) * run + slot

    def total(lane, slot):
        group = lane // size
        if result == "f64":
            return group % blocks, group // blocks + 4 * slot, lane % size
        if size == 4:
            return group, slot, lane % size
        per_block = size * size // 64
        row = slot % per_block // 4 * (256 // size) + 4 * group + slot % 4
        return slot // per_block, row, lane % size

    a, b = (_placed(element, (blocks, size, depth), 64, run, factor) for element in elements)
    c = _placed(result, (blocks, size, size), 64, blocks * size * size // 64, total)

    def seen(first, second, third):
        if result == "f64":
            signs = [-1 if blgp >> bit & 1 else 1 for bit in range(3)]
            return signs[0] * first, signs[1] * second, signs[2] * third
        lane = np.arange(64)
        patterns = [lane, lane % 32, lane % 32 + 32, (lane + 16) % 64]
        patterns += [lane % 16 + 16 * group for group in range(4)]
        moved = np.empty(second.size)
        moved[b.places] = second.ravel()[b.places[patterns[blgp]]]
        return first[(np.arange(blocks) >> cbsz << cbsz) + abid], moved.reshape(b.shape), third

    call = f"__builtin_amdgcn_mfma_{name}(A, B, C, {cbsz}, {abid}, {blgp})"
    return _kernel(f"mfma_{name}_{min(on)}_{cbsz}{abid}{blgp}", call, (a, b, c), on, 64, seen)


def _all_mfma():
    for on, names in _MFMA:
        yield from (_mfma(name, on) for name in names.split())
    yield from (_mfma("f32_16x16x1f32", CDNA, blgp=pattern) for pattern in range(1, 8))
    yield _mfma("f32_16x16x4f16", CDNA, cbsz=1, abid=1)
    yield _mfma("f32_4x4x4f16", CDNA, cbsz=3, abid=5)
    yield from (_mfma("f64_16x16x4f64", CDNA3_UP, blgp=negated) for negated in (1, 6))


def _wmma(on, wave, result, factors, depth=16, *, signs=(), high=False):
    elements = factors.split("_") if "_" in factors else [factors, factors]
    if signs:
        elements = [f"{'i' if signed else 'u'}{factors[2:]}" for signed in signs]
    groups, rows = wave // 16, 256 // wave
    if on == GFX11:
        # Every 16 lanes hold the same factors, and a 16-bit result takes half of a register.
        run, repeats = depth, 32 // _WIDTHS[result]

        def total(lane, slot):
            return 0, slot // repeats * groups + lane // 16, lane % 16
    else:
        run, repeats = max(depth // groups, 32 // _WIDTHS[elements[0]]), 1

        def total(lane, slot):
            return 0, 8 * (lane // 16 % 2) + 4 * (lane // 32) + slot, lane % 16

    def factor(lane, slot):
        return 0, lane % 16, (lane // 16 * run + slot) % depth

    a, b = (_placed(element, (1, 16, depth), wave, run, factor) for element in elements)
    c = _placed(result, (1, 16, 16), wave, rows * repeats, total)
    arguments = f"{signs[0]}, A, {signs[1]}, B, C, false" if signs else "A, B, C"
    tied, family = "_tied" if repeats == 2 else "", "_gfx12" if on == GFX12 else ""
    name = f"wmma_{result}_16x16x{depth}_{factors}{tied}_w{wave}{family}"
    title = "_".join([name, *map(str, signs), str(int(high))])
    if not tied:
        return _kernel(title, f"__builtin_amdgcn_{name}({arguments})", (a, b, c), on, wave)
    return _in_one_half(
        title, f"__builtin_amdgcn_{name}({arguments}, {int(high)})", (a, b, c), wave, high
    )


def _in_one_half(title, call, operands, wave, high):
    """Return a kernel whose 16-bit result goes to one half of C's registers, sparing the other."""
    kernel = _kernel(title, call, operands, GFX11, wave)
    before = kernel.inputs[:, -kernel.expected.shape[1] :]
    kept = np.uint64(0x0000FFFF0000FFFF if high else 0xFFFF0000FFFF0000)
    before[:] = before & ~kept | np.uint64(0x4321432143214321) & kept
    kernel.expected[:] = kernel.expected & ~kept | before & kept
    return kernel


def _all_wmma(on, wave):
    for half in ("f16", "bf16"):
        yield _wmma(on, wave, "f32", half)
        yield _wmma(on, wave, half, half)
        if on == GFX11:
            yield _wmma(on, wave, half, half, high=True)
    for signs in ((0, 0), (0, 1), (1, 0), (1, 1)):
        yield _wmma(on, wave, "i32", "iu8", signs=signs)
        yield _wmma(on, wave, "i32", "iu4", signs=signs)
    if on == GFX12:
        yield _wmma(on, wave, "i32", "iu4", 32, signs=(1, 0))
        yield from (_wmma(on, wave, "f32", pair) for pair in _EIGHT_BIT_PAIRS)


def programs():
    wmma = (kernel for on in (GFX11, GFX12) for wave in (32, 64) for kernel in _all_wmma(on, wave))
    yield Program("matrices", (*_all_mfma(), *wmma))
