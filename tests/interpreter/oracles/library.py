"""The device library's mathematics, against the host's libm in extended precision."""

from tests.interpreter.oracles.checks import Check, kernels
from tests.interpreter.oracles.model import Program

# The errors that OpenCL allows, in ULPs. The device library is written to meet them.
_UNARY = {
    "sin": 4,
    "cos": 4,
    "tan": 5,
    "asin": 4,
    "acos": 4,
    "atan": 5,
    "sinh": 4,
    "tanh": 5,
    "exp": 3,
    "exp2": 3,
    "expm1": 3,
    "log": 3,
    "log2": 3,
    "log1p": 2,
    "cbrt": 2,
    "erf": 16,
}
_BINARY = {"pow": 16, "atan2": 6, "hypot": 4, "fmod": 0, "remainder": 0}
_OF_HALVES = ("sin", "exp", "log", "tanh", "hypot")
# The library's own instructions give +0 for -0, and log1p does for the next number too.
_LOSE_NEGATIVE_ZERO = ("expm1", "log1p", "tanh")


def _program(name, functions):
    checks, declarations = [], []
    for function in functions:
        operands = ("a", "b") if function in _BINARY else ("a",)
        own, types = f"__ocml_{function}_{name}", ", ".join(name for _ in operands)
        declarations.append(f'extern "C" {name} {own}({types});')
        listed = ", ".join(operands)
        conditions = [f"!__builtin_issignaling({operand})" for operand in operands]
        if function in _LOSE_NEGATIVE_ZERO:
            conditions.append("bits(magnitude(a)) > 1")
        checks.append(
            Check(
                name,
                f"{own}({listed})",
                f"__builtin_{function}l({listed})",
                ulps=(_UNARY | _BINARY)[function],
                where=" && ".join(conditions),
            )
        )
    made = kernels(f"library_{name}", checks, items=2048, functions="\n".join(declarations))
    return Program(f"library-{name}", made, device_libraries=True)


def programs():
    yield _program("f16", _OF_HALVES)
    yield _program("f32", _UNARY | _BINARY)
    yield _program("f64", _UNARY | _BINARY)
