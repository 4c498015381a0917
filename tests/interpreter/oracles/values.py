"""Seeded operands, rich in the values at which arithmetic goes wrong."""

import itertools
import zlib

import numpy as np

FLOATS = {"f16": np.float16, "f32": np.float32, "f64": np.float64}


def generator(name):
    return np.random.default_rng(zlib.crc32(name.encode()))


def element_of(type_name):
    """Return "f16" for "f16x2", and a scalar's own name."""
    return type_name.partition("x")[0]


def width_of(type_name):
    return int(element_of(type_name).lstrip("biuf"))


def count_of(type_name):
    return int(type_name.partition("x")[2] or 1)


def operands(random, type_name, items, spread="wild"):
    """Return three 64-bit words for each item, each filled with values of the type's element."""
    element, width = element_of(type_name), width_of(type_name)
    shape = (items, 3, 64 // width)
    if element == "bf16":
        values = (_SPREADS[spread](random, np.float32, shape) >> 16).astype(np.uint16)
    elif element in FLOATS:
        values = _SPREADS[spread](random, FLOATS[element], shape)
    else:
        values = _integers(random, width, shape)
        values[1::17, 1] = ~values[1::17, 0]
        corners = np.array(list(itertools.product((0, -1), repeat=3))).astype(values.dtype)
        values[1:9] = corners[..., np.newaxis]
    values[::11, 1] = values[::11, 0]
    values[::13, 2] = values[::13, 1]
    return values.view(np.uint64).reshape(items, 3)


def _any_bits(random, width, shape):
    return random.integers(0, 1 << width, shape, dtype=f"u{width // 8}")


def _mixed(random, choices):
    return np.choose(random.integers(len(choices), size=choices[0].shape), choices)


def _integers(random, width, shape):
    anything = _any_bits(random, width, shape)
    powers = [power for power in (0, 1, 5, 6, 7, 8, 15, 16, 23, 24, 31, 32, 63) if power < width]
    edges = [
        (sign * (1 << power) + step) % (1 << width)
        for power in powers
        for sign in (1, -1)
        for step in (-1, 0, 1)
    ]
    short = anything >> random.integers(0, width, shape, dtype=anything.dtype)
    edge = random.choice(np.array(edges, anything.dtype), shape)
    return _mixed(random, [anything, anything, short, ~short, edge, edge])


def _bits(values, dtype):
    with np.errstate(over="ignore"):
        return np.asarray(values).astype(dtype).view(f"u{np.dtype(dtype).itemsize}")


def _wild(random, dtype, shape):
    """Any bit pattern, with many zeros, denormals, infinities, NaNs, ties and limits."""
    limits = np.finfo(dtype)
    anything = _any_bits(random, limits.bits, shape)
    sign = _any_bits(random, limits.bits, shape) >> (limits.bits - 1) << (limits.bits - 1)
    special = _bits(random.choice([0, 0, 1, np.inf, np.nan], shape), dtype)
    edges = [limits.max, limits.tiny, limits.smallest_subnormal, np.inf, 0.5, 1, 2, 255, 65504]
    edges += [65520, *(2.0**power for power in (-25, -14, 15, 16, 23, 24, 31, 32, 52, 63, 64))]
    near_edge = _bits(random.choice(np.array(edges, np.float64), shape), dtype)
    near_edge += random.integers(-1, 2, shape).astype(anything.dtype)
    special[random.random(shape) < 0.05] = _bits(np.inf, dtype) + 1  # A signalling NaN.
    tiny = anything >> (limits.nexp - 1)
    moderate = _moderate(random, dtype, shape)
    exact = _exact(random, dtype, shape)
    choices = [anything, anything, special, near_edge, tiny, moderate, moderate, exact]
    return _mixed(random, choices) ^ sign


def _moderate(random, dtype, shape):
    return _bits(random.normal(size=shape) * 2.0 ** random.integers(-4, 6, shape), dtype)


def _exact(random, dtype, shape):
    """Small multiples of a half, whose sums and products need no rounding."""
    return _bits(random.integers(-12, 13, shape) / 2, dtype)


def _eighths(random, dtype, shape):
    """Numbers on and beside the ties of 8-bit floats, over their range and past it."""
    values = random.integers(-32, 33, shape) * 2.0 ** random.integers(-23, 14, shape)
    near = _bits(values, dtype)
    near += (random.integers(-1, 2, shape) * (values != 0)).astype(near.dtype)
    return _mixed(random, [near, near, near, _wild(random, dtype, shape)])


_SPREADS = {"wild": _wild, "moderate": _moderate, "exact": _exact, "eighths": _eighths}
