"""The NumPy references beside PyTorch's own, on seeded random shapes."""

import numpy as np
import pytest

from rocsmith.check.workloads import references
from rocsmith.check.workloads.references import Cell, Signals
from rocsmith.spec.workloads import Conv

pytestmark = pytest.mark.references


@pytest.fixture(scope="module")
def torch():
    import torch

    return torch


def same(ours, theirs):
    return np.allclose(ours, theirs.detach().numpy(), rtol=1e-10, atol=1e-11)


@pytest.mark.parametrize("seed", range(100))
def test_conv(torch, seed):
    random = np.random.default_rng(seed)
    rank, transposed = 2 + seed % 2, seed % 4 > 1

    def some(low, high, count=rank):
        return tuple(map(int, random.integers(low, high + 1, count)))

    batch, groups, taken, given = some(1, 3, 4)
    channels = (groups * taken, given) if transposed else (groups * given, taken)
    options = {"stride": some(1, 3), "dilation": some(1, 2), "groups": groups}
    shape = Conv(
        name="conv",
        op="conv",
        input=(batch, groups * taken, *some(7, 11)),
        filter=(*channels, *some(1, 4)),
        pad=some(0, 2),
        transposed=transposed,
        **options,
    )
    x, w, dy = (random.normal(size=size) for size in (shape.input, shape.filter, shape.output))
    their_x, their_w = (torch.tensor(array, requires_grad=True) for array in (x, w))
    convolve = getattr(torch.nn.functional, f"conv{'_transpose' * transposed}{rank}d")
    their_y = convolve(their_x, their_w, padding=shape.pad, **options)
    their_y.backward(torch.tensor(dy))
    theirs = (their_y, their_x.grad, their_w.grad)
    assert list(map(same, references.conv(shape, x, w, dy), theirs)) == [True] * 3


@pytest.mark.parametrize("seed", range(40))
def test_lstm(torch, seed):
    random, directions = np.random.default_rng(seed), 1 + seed % 2
    steps, batch, width, hidden = map(int, random.integers(1, 9, 4))
    count = int(random.integers(1, 4))
    torch.manual_seed(seed)
    lstm = torch.nn.LSTM(width, hidden, count, bidirectional=directions == 2).double()
    cells = [
        Cell(w.detach().numpy(), r.detach().numpy(), (a + b).detach().numpy())
        for w, r, a, b in lstm.all_weights
    ]
    state = (count * directions, batch, hidden)
    given, gradient = (
        [random.normal(size=size) for size in ((steps, batch, last), state, state)]
        for last in (width, directions * hidden)
    )
    x, h, c = (torch.tensor(array, requires_grad=True) for array in given)
    y, (hy, cy) = lstm(x, (h, c))
    torch.autograd.backward([y, hy, cy], list(map(torch.tensor, gradient)))
    layers = [cells[at : at + directions] for at in range(0, len(cells), directions)]
    outputs, back, dw = references.lstm(layers, Signals(*given), Signals(*gradient))
    ours = [array for part in (outputs, back, *dw) for array in vars(part).values()]
    theirs = [y, hy, cy, x.grad, h.grad, c.grad]
    theirs += [weight.grad for weights in lstm.all_weights for weight in weights[:3]]
    assert [same(*pair) for pair in zip(ours, theirs, strict=True)] == [True] * len(theirs)
