"""A workload with seeded data: what the probe loads, and what it should save, by buffer name."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rocsmith.check.workloads import references, tolerance
from rocsmith.check.workloads.references import Cell, Signals
from rocsmith.check.workloads.tolerance import Array, Expected
from rocsmith.spec.workloads import Conv, Gemm, Lstm, Workload

MOST_ELEMENTS = 1 << 25
# The probe's LSTM weights have their gates in the order input, forget, output and cell.
_PROBE_GATES = [0, 1, 3, 2]
# An LSTM stores gates, activations and states in its type, and each step builds on the last.
_ROUNDINGS_IN_A_STEP = 4
# The factors of a GEMM's second product. They are also in the probe's gemm.c.
_ALPHA, _BETA = 1.5, -0.5


@dataclass(frozen=True)
class Problem:
    inputs: Mapping[str, Array]
    expected: Mapping[str, Expected]


def no_reference(workload: Workload, most_products: float) -> str | None:
    """Return why a workload's results cannot be compared, or None if they can."""
    if isinstance(workload, Conv) and workload.dtype != "int8":
        small = workload.input if workload.transposed else workload.output
        products = small[0] * math.prod(small[2:]) * math.prod(workload.filter)
        elements = sum(map(math.prod, (workload.input, workload.filter, workload.output)))
    elif isinstance(workload, Lstm) and not workload.dropout:
        cells = workload.layers * (1 + workload.bidirectional)
        gates = 4 * workload.hidden * workload.steps * workload.batch * cells
        products, elements = gates * (workload.input_size + workload.hidden), 2 * gates
    elif isinstance(workload, Gemm):
        m, n, k = workload.m, workload.n, workload.k
        products, elements = workload.batch * m * n * k, workload.batch * (m * k + k * n + m * n)
    else:
        what = {"conv": "int8", "lstm": "dropout"}.get(workload.op, workload.op)
        return f"There is no reference for {what}"
    too_large = products > most_products or elements > MOST_ELEMENTS
    return "The workload is too large to compute here" if too_large else None


def problem(workload: Workload, *, own_kernel: bool = False, narrowest: str = "") -> Problem:
    """Make a workload's data. A convolution's inputs are also exact in the type `narrowest`."""
    if isinstance(workload, Conv):
        return _conv(workload, narrowest or workload.dtype)
    if isinstance(workload, Gemm):
        return _gemm(workload)
    assert isinstance(workload, Lstm)
    return _lstm(workload, own_kernel)


class _Noise:
    """Makes random inputs that the data type holds exactly, so that both sides get the same."""

    def __init__(self, *dtypes: str) -> None:
        self.dtypes, self.random = dtypes, np.random.default_rng(0)

    def __call__(self, *shape: int, scale: float = 1) -> Array:
        values = self.random.uniform(-scale, scale, shape)
        for dtype in self.dtypes:
            values = tolerance.decode(tolerance.encode(values, dtype), dtype).reshape(shape)
        return values


def _conv(shape: Conv, narrowest: str) -> Problem:
    def laid_out(tensor: Array) -> Array:
        return np.moveaxis(tensor, 1, -1) if shape.channels_last else tensor

    noise = _Noise(narrowest, shape.dtype)
    x, w, dy = noise(*shape.input), noise(*shape.filter), noise(*shape.output)
    y, dx, dw = map(laid_out, references.conv(shape, x, w, dy))
    taps, batch = math.prod(shape.filter[2:]), shape.input[0]
    pixels = math.prod((shape.input if shape.transposed else shape.output)[2:])
    # GEMM solvers round after each tap of the gradient, and after each image for the weights.
    expected = {
        "y": Expected(y, taps * shape.input[1] // shape.groups, taps if shape.transposed else 1),
        "x": Expected(dx, taps * shape.output[1] // shape.groups, 1 if shape.transposed else taps),
        "w": Expected(dw, batch * pixels, batch),
    }
    return Problem({"x": laid_out(x), "w": laid_out(w), "y": laid_out(dy)}, expected)


def _gemm(shape: Gemm) -> Problem:
    def laid_out(matrices: Array, *, transposed: bool = False) -> Array:
        """BLAS stores a matrix column by column."""
        return matrices if transposed else np.ascontiguousarray(matrices.swapaxes(1, 2))

    noise, batch, m, n, k = _Noise(shape.dtype), shape.batch, shape.m, shape.n, shape.k
    a, b, c = noise(batch, m, k), noise(batch, k, n), noise(batch, m, n)
    inputs = {
        "a": laid_out(a, transposed=shape.transpose_a),
        "b": laid_out(b, transposed=shape.transpose_b),
        "c": laid_out(c),
    }
    product = laid_out(a @ b)
    roundings = k if shape.compute == "fp16" else 1
    # Each input has a variance of 1/3.
    typical = math.sqrt(k) / 3
    alpha = 0 if shape.zero_alpha else _ALPHA
    updated = alpha * product + _BETA * inputs["c"]
    expected = {
        "ab": Expected(product, k, roundings, typical),
        "c": Expected(updated, k + 1, roundings + 1, alpha * typical),
    }
    return Problem(inputs, expected)


def _lstm(shape: Lstm, own_kernel: bool) -> Problem:
    noise, hidden, directions = _Noise(shape.dtype), shape.hidden, 1 + shape.bidirectional
    widths = [shape.input_size, *[directions * hidden] * (shape.layers - 1)]

    def signals(width: int) -> Signals:
        state = (shape.layers * directions, shape.batch, hidden)
        return Signals(noise(shape.steps, shape.batch, width), noise(*state), noise(*state))

    def cell(width: int) -> Cell:
        # Small enough that no gate saturates, which would hide errors.
        scale = (width + hidden) ** -0.5
        weights = (noise(4 * hidden, columns, scale=2 * scale) for columns in (width, hidden))
        return Cell(next(weights), next(weights), noise(4 * hidden, scale=0.5))

    layers = [[cell(width) for _ in range(directions)] for width in widths]
    given, gradient = signals(shape.input_size), signals(directions * hidden)
    outputs, back, dw = references.lstm(layers, given, gradient)
    inputs = _named("x hx cx", given) | _named("dy dhy dcy", gradient)
    if own_kernel:
        only = layers[0][0]
        inputs |= {"w": np.hstack([only.input_weights, only.hidden_weights]), "bias": only.bias}
    else:
        cells = [member for layer in layers for member in layer]
        inputs["w"] = np.concatenate(list(_packed(cells, bias_share=0.5)))
    results = _named("y hy cy", outputs) | _named("dx dhx dcx", back)
    results["dw"] = np.concatenate(list(_packed(dw, bias_share=1)))
    terms = max(widths) + 4 * hidden + shape.steps * shape.batch
    roundings = _ROUNDINGS_IN_A_STEP * shape.steps * shape.layers
    return Problem(inputs, {n: Expected(values, terms, roundings) for n, values in results.items()})


def _named(names: str, signals: Signals) -> dict[str, Array]:
    return dict(zip(names.split(), (signals.sequence, signals.hidden, signals.cell), strict=True))


def _packed(cells: Sequence[Cell], *, bias_share: float) -> Iterator[Array]:
    """Lay out weights or their gradients as the probe's buffer has them, with two biases a cell.

    Each bias gets half of a weight, and the whole of a gradient.
    """
    for cell in cells:
        bias = cell.bias * bias_share
        for tensor in (cell.input_weights, cell.hidden_weights, bias, bias):
            yield tensor.reshape(4, -1)[_PROBE_GATES].ravel()
