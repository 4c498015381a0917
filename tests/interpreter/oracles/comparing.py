"""Comparing a kernel's outputs with the expected ones. All NaNs are alike."""

import numpy as np

from tests.interpreter.oracles import values

_INFINITIES = {"f16": 0x7C00, "bf16": 0x7F80, "f32": 0x7F800000, "f64": 0x7FF << 52}


def mismatches(kernel, words, expected):
    """Return a line for each result that is wrong in some work-item."""
    lines = []
    for slot, result in enumerate(kernel.results):
        got, wanted = words[:, slot], expected.words[:, slot]
        wrong = np.flatnonzero(expected.specified[:, slot] & ~agree(result, got, wanted))
        if wrong.size:
            item = wrong[0]
            operands = " ".join(f"{word:x}" for word in kernel.inputs[item, :6])
            lines.append(
                f"{kernel.name}: {result.name} is wrong in {wrong.size} of {got.size} work-items. "
                f"Item {item} has {got[item]:#x} for {wanted[item]:#x}, from {operands}."
            )
    return lines


def agree(result, got, wanted):
    """Return whether each 64-bit slot holds the wanted result, and nothing beside it."""
    element = values.element_of(result.type)
    if element not in _INFINITIES:
        return got == wanted
    count, dtype = values.count_of(result.type), f"u{values.width_of(element) // 8}"
    got, wanted = (slots.copy().view(dtype).reshape(len(slots), -1) for slots in (got, wanted))
    same = got == wanted
    same[:, :count] |= _close(got[:, :count], wanted[:, :count], _INFINITIES[element], result.ulps)
    return same.all(axis=1)


def _close(got, wanted, infinity, ulps):
    sizes = [bits << 1 >> 1 for bits in (got, wanted)]
    same_sign = (got == sizes[0]) == (wanted == sizes[1])
    larger, smaller = np.maximum(*sizes), np.minimum(*sizes)
    near = same_sign & (larger <= infinity) & (larger - smaller <= ulps)
    return near | (smaller > infinity)
