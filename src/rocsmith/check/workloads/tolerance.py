"""The types of device data, and how far a result may be from its reference."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# Half the distance between 1 and the next number of the type: what one rounding can lose.
ROUNDING = {"fp64": 2.0**-53, "fp32": 2.0**-24, "fp16": 2.0**-11, "bf16": 2.0**-8}
# Roundings err in both directions, so n of them add up to about sqrt(n) times one. This factor
# covers the worst of many elements, and activation functions that are a few roundings off.
HEADROOM = 4
_NUMPY_TYPES = {"fp64": "<f8", "fp32": "<f4", "fp16": "<f2"}


def encode(values: Array, dtype: str) -> bytes:
    if dtype == "bf16":
        return np.ascontiguousarray(values, "<f4").view("<u2")[..., 1::2].tobytes()
    return values.astype(_NUMPY_TYPES[dtype]).tobytes()


def decode(data: bytes, dtype: str) -> Array:
    if dtype == "bf16":
        data, dtype = (np.frombuffer(data, "<u2").astype("<u4") << 16).tobytes(), "fp32"
    with np.errstate(invalid="ignore"):
        return np.frombuffer(data, _NUMPY_TYPES[dtype]).astype(np.float64)


@dataclass(frozen=True)
class Expected:
    values: Array
    """The values in the order that they have in device memory."""
    terms: int
    """How many products are summed into one value: in fp32, or in fp64 for that type."""
    roundings: int
    """How often a solver may round a partial result to the workload's type."""
    typical: float | None = None
    """The size of a typical value. The default, their rms, is unreliable if they are few."""

    def rounding_each_term(self) -> "Expected":
        """Return the same for a solver that keeps its sums in the workload's type."""
        return replace(self, roundings=max(self.roundings, self.terms))

    def tolerance(self, dtype: str) -> Array:
        """Return each element's tolerance. Terms cancel, so small values get a typical value's."""
        size = np.abs(self.values) + (self.typical or math.sqrt(np.mean(self.values**2)))
        sums = min(ROUNDING["fp32"], ROUNDING[dtype]) * math.sqrt(self.terms)
        return HEADROOM * size * (sums + ROUNDING[dtype] * math.sqrt(self.roundings))


@dataclass(frozen=True)
class Worst:
    """The element with the largest error relative to its tolerance."""

    index: tuple[int, ...]
    expected: float
    actual: float
    tolerance: float
    share: float
    """The element's error, as a multiple of its tolerance."""
    wrong: int
    """The number of elements that are outside their tolerance."""


def compare(expected: Expected, data: bytes, dtype: str) -> Worst:
    actual, allowed = decode(data, dtype).reshape(expected.values.shape), expected.tolerance(dtype)
    error = np.abs(actual - expected.values) / np.maximum(allowed, np.finfo(np.float32).tiny)
    shares = np.nan_to_num(error, nan=np.inf, posinf=np.inf)
    at = tuple(map(int, np.unravel_index(np.argmax(shares), shares.shape)))
    return Worst(
        index=at,
        expected=float(expected.values[at]),
        actual=float(actual[at]),
        tolerance=float(allowed[at]),
        share=float(shares[at]),
        wrong=int(np.sum(shares > 1)),
    )
