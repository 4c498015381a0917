"""Convolutions and LSTMs in NumPy, in double precision. Conventions are PyTorch's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import EllipsisType

import numpy as np

from rocsmith.check.workloads.tolerance import Array
from rocsmith.spec.workloads import Conv

Index = tuple[EllipsisType | slice | int, ...]


def conv(shape: Conv, x: Array, w: Array, dy: Array) -> tuple[Array, Array, Array]:
    """Return y, dx and dw. A transposed convolution is a plain one with x and y swapped."""
    if shape.transposed:
        dx, y, dw = _conv(shape, dy, w, x)
        return y, dx, dw
    return _conv(shape, x, w, dy)


def _conv(shape: Conv, x: Array, w: Array, dy: Array) -> tuple[Array, Array, Array]:
    def by_group(tensor: Array, axis: int) -> Array:
        return tensor.reshape(*tensor.shape[:axis], shape.groups, -1, *tensor.shape[axis + 1 :])

    def flat(tensor: Array) -> Array:
        return tensor.reshape(*tensor.shape[:3], -1)

    padded = by_group(np.pad(x, [(0, 0), (0, 0), *((pad, pad) for pad in shape.pad)]), 1)
    filters, gradient = by_group(w, 0), by_group(dy, 1)
    y, dx, dw = np.zeros_like(flat(gradient)), np.zeros_like(padded), np.zeros_like(filters)
    for tap, window in _windows(shape, dy.shape[2:]):
        seen, weights = flat(padded[window]), filters[tap]
        y += weights @ seen
        dx[window] += (weights.swapaxes(1, 2) @ flat(gradient)).reshape(dx[window].shape)
        dw[tap] = (flat(gradient) @ seen.swapaxes(2, 3)).sum(axis=0)
    margins = zip(shape.pad, x.shape[2:], strict=True)
    inside: Index = (..., *(slice(pad, pad + length) for pad, length in margins))
    return y.reshape(dy.shape), dx[inside].reshape(x.shape), dw.reshape(w.shape)


def _windows(shape: Conv, lengths: Sequence[int]) -> Iterator[tuple[Index, Index]]:
    """Yield each tap of the filter, with the elements of the padded input that it multiplies."""
    for tap in np.ndindex(*shape.filter[2:]):
        axes = zip(tap, shape.dilation, shape.stride, lengths, strict=True)
        met = (slice(at * gap, at * gap + (n - 1) * step + 1, step) for at, gap, step, n in axes)
        yield (..., *tap), (..., *met)


@dataclass(frozen=True)
class Cell:
    """One layer in one direction. Rows are the gates input, forget, cell and output."""

    input_weights: Array
    hidden_weights: Array
    bias: Array


@dataclass(frozen=True)
class Signals:
    """A sequence [steps, batch, width], and two states [layers * directions, batch, hidden]."""

    sequence: Array
    hidden: Array
    cell: Array


def lstm(
    layers: Sequence[Sequence[Cell]], given: Signals, gradient: Signals
) -> tuple[Signals, Signals, list[Cell]]:
    """Return the outputs, and the gradients of inputs and cells. Second cells run backwards."""
    sequence = given.sequence
    runs: list[_Run] = []
    for layer in layers:
        for direction, cell in enumerate(layer):
            index, order = len(runs), -1 if direction else 1
            runs.append(
                _Run(
                    cell,
                    x=sequence[::order],
                    h=given.hidden[index],
                    c=given.cell[index],
                    order=order,
                )
            )
        sequence = np.concatenate([run.outputs for run in runs[-len(layer) :]], axis=2)
    outputs = Signals(
        sequence, np.stack([r.h[-1] for r in runs]), np.stack([r.c[-1] for r in runs])
    )

    directions, flowing = len(layers[0]), gradient.sequence
    dh, dc = gradient.hidden.copy(), gradient.cell.copy()
    cells: dict[int, Cell] = {}
    for first in reversed(range(0, len(runs), directions)):
        parts = np.split(flowing, directions, axis=2)
        flowing = np.zeros(runs[first].x.shape)
        for index, part in enumerate(parts, first):
            dx, dh[index], dc[index], cells[index] = runs[index].backward(
                part, dh[index], dc[index]
            )
            flowing += dx
    return outputs, Signals(flowing, dh, dc), [cells[index] for index in sorted(cells)]


class _Run:
    """A cell run over a sequence, with all that its backward pass needs."""

    def __init__(self, cell: Cell, x: Array, h: Array, c: Array, order: int) -> None:
        self.cell, self.x, self.order = cell, x, order
        self.h, self.c = [h], [c]
        self.gates: list[tuple[Array, ...]] = []
        for step in x:
            sums = step @ cell.input_weights.T + self.h[-1] @ cell.hidden_weights.T + cell.bias
            i, f, g, o = np.split(sums, 4, axis=1)
            i, f, g, o = _sigmoid(i), _sigmoid(f), np.tanh(g), _sigmoid(o)
            self.gates.append((i, f, g, o))
            self.c.append(f * self.c[-1] + i * g)
            self.h.append(o * np.tanh(self.c[-1]))

    @property
    def outputs(self) -> Array:
        return np.stack(self.h[1:])[:: self.order]

    def backward(self, dy: Array, dh: Array, dc: Array) -> tuple[Array, Array, Array, Cell]:
        dsums = np.zeros((*self.x.shape[:2], len(self.cell.bias)))
        for step in reversed(range(len(self.x))):
            (i, f, g, o), squashed = self.gates[step], np.tanh(self.c[step + 1])
            dh = dh + dy[:: self.order][step]
            dc = dc + dh * o * (1 - squashed**2)
            di, df = dc * g * i * (1 - i), dc * self.c[step] * f * (1 - f)
            dsums[step] = np.hstack([di, df, dc * i * (1 - g**2), dh * squashed * o * (1 - o)])
            dh, dc = dsums[step] @ self.cell.hidden_weights, dc * f
        over_all = ((0, 1), (0, 1))
        gradient = Cell(
            np.tensordot(dsums, self.x, over_all),
            np.tensordot(dsums, np.stack(self.h[:-1]), over_all),
            dsums.sum(axis=(0, 1)),
        )
        return (dsums @ self.cell.input_weights)[:: self.order], dh, dc, gradient


def _sigmoid(x: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(x / 2)
