"""Checks of one expression each, and the kernels that hold them."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tests.interpreter.oracles import values
from tests.interpreter.oracles.machines import ALL
from tests.interpreter.oracles.model import Kernel, Result

_CHECKS_PER_KERNEL = 48


@dataclass(frozen=True)
class Check:
    """An expression of `a`, `b` and `c`, which have `type`, and of the u32s `x`, `y` and `z`."""

    type: str
    code: str
    reference: str = ""
    """What the host evaluates, if it cannot evaluate the code."""
    gives: str = ""
    """The type of the result, if it is not that of the operands."""
    where: str = ""
    """A C++ condition under which the result is specified. It may use the host's `result`."""
    ulps: int = 0
    on: frozenset[str] = ALL
    waves: tuple[int, ...] = (32, 64)
    spread: str = "wild"


def typed(type_name, code, reference="", **options):
    """Return the check of an expression in which T is the type, and E is its element."""
    words = {"T": type_name, "E": values.element_of(type_name)}

    def spelled(text):
        return re.sub(r"\b[TE]\b", lambda word: words[word[0]], text)

    return Check(type_name, spelled(code), spelled(reference), **options)


def kernels(name, checks, *, uniform=False, items=512, before="", functions=""):
    """Put checks in kernels. Each kernel starts with the statements `before`."""
    alike = defaultdict(list)
    for check in checks:
        alike[check.type, check.spread, check.on, check.waves].append(check)
    made = []
    for (type_name, spread, on, waves), group in alike.items():
        for start in range(0, len(group), _CHECKS_PER_KERNEL):
            batch = group[start : start + _CHECKS_PER_KERNEL]
            title = f"{name}_{len(made)}_{type_name}"
            random = values.generator(title)
            columns = [
                values.operands(random, type_name, items, spread),
                values.operands(random, "u32", items),
            ]
            statements = [_statement(check, slot, uniform) for slot, check in enumerate(batch)]
            made.append(
                Kernel(
                    title,
                    body="\n".join([*_loads(type_name), before, *statements]),
                    inputs=np.hstack(columns),
                    results=tuple(_result(check) for check in batch),
                    on=on,
                    waves=waves,
                    uniform=uniform,
                    functions=functions,
                )
            )
    return tuple(made)


def in_both_units(name, checks, **options):
    """Return kernels for the vector unit (divergent operands) and the scalar unit (uniform)."""
    return (
        *kernels(f"{name}_divergent", checks, **options),
        *kernels(f"{name}_uniform", checks, uniform=True, items=256, **options),
    )


def _result(check):
    return Result(f"{check.type}: {check.code}", check.gives or check.type, check.ulps)


def _loads(type_name):
    word = "u64" if values.width_of(type_name) * values.count_of(type_name) == 64 else "u32"
    return [
        f"const {word} a_word = in[0], b_word = in[1], c_word = in[2];",
        "const u32 x_word = in[3], y_word = in[4], z_word = in[5];",
    ]


def _statement(check, slot, uniform):
    fresh = "uniform" if uniform else "divergent"
    named = set(
        re.findall(r"(?<![.\w])[abcxyz]\b", f"{check.code} {check.reference} {check.where}")
    )
    lines = []
    for operand in sorted(named):
        type_name = check.type if operand in "abc" else "u32"
        lines.append(f"{type_name} {operand} = as<{type_name}>({fresh}({operand}_word));")
    code = f"EITHER(({check.code}), ({check.reference}))" if check.reference else check.code
    gives = check.gives or check.type
    lines += [f"{gives} result = ({gives})({code});", f"put(out + {slot}, result);"]
    if check.where:
        lines.append(f"ONLY_WHERE(out + {slot}, ({check.where}));")
    return f"{{ {' '.join(lines)} }}"
