"""Small ONNX models, written as plain protobuf. The field numbers are those of onnx.proto."""

import math
import random
import struct
import sys


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _field(number, value):
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _each(number, values):
    return b"".join(_field(number, each) for each in values)


def node(op, inputs, output, **attributes):
    """An attribute is an integer, or a list of them."""
    listed = (
        _field(1, k)
        + (_field(3, v) + _field(20, 2) if isinstance(v, int) else _each(8, v) + _field(20, 7))
        for k, v in attributes.items()
    )
    return _each(1, inputs) + _field(2, output) + _field(4, op) + _each(5, listed)


def _seeded(name, dims):
    """Returns uniform weights, scaled so that a convolution keeps the size of its input."""
    draw, bound = random.Random(name).random, math.sqrt(3 / math.prod(dims[1:]))
    return b"".join(struct.pack("<f", bound * (2 * draw() - 1)) for _ in range(math.prod(dims)))


def model(nodes, shape, weights):
    """The input is "x" and the output "y", in fp32. `weights` has the shape of each constant."""
    tensor_type = _field(1, 1) + _field(2, _each(1, (_field(1, n) for n in shape)))
    constants = (
        _each(1, dims) + _field(2, 1) + _field(8, name) + _field(9, _seeded(name, dims))
        for name, dims in weights.items()
    )
    graph = _each(1, nodes) + _field(2, "test") + _each(5, constants)
    graph += _field(11, _field(1, "x") + _field(2, _field(1, tensor_type)))
    graph += _field(12, _field(1, "y"))
    return _field(1, 8) + _field(7, graph) + _field(8, _field(2, 13))


def convolution(*, pooled):
    nodes = [node("Conv", ["x", "w"], "c" if pooled else "y", kernel_shape=[3, 3])]
    nodes += [node("MaxPool", ["c"], "y", kernel_shape=[3, 3], strides=[2, 2])] * pooled
    return model(nodes, (1, 3, 32, 32), {"w": (8, 3, 3, 3)})


def _residual(side, channels, last):
    """A stem with max pooling, a residual block, average pooling, and then the nodes `last`."""
    same = {"kernel_shape": [3, 3], "pads": [1] * 4}
    nodes = [
        node("Conv", ["x", "w0"], "a", kernel_shape=[7, 7], strides=[2, 2], pads=[3] * 4),
        node("Relu", ["a"], "b"),
        node("MaxPool", ["b"], "c", strides=[2, 2], **same),
        node("Conv", ["c", "w1"], "d", **same),
        node("Relu", ["d"], "e"),
        node("Conv", ["e", "w2"], "f", **same),
        node("Add", ["f", "c"], "g"),
        node("GlobalAveragePool", ["g"], "h"),
        node("Flatten", ["h"], "i"),
    ]
    block = (channels, channels, 3, 3)
    weights = {"w0": (channels, 3, 7, 7), "w1": block, "w2": block, "w3": (channels, 10)}
    return model(nodes + last, (1, 3, side, side), weights)


def resnet():
    """Has the sizes of a real network's first layers, and gives the likeliest class."""
    last = [node("MatMul", ["i", "w3"], "j"), node("ArgMax", ["j"], "y", axis=1)]
    return _residual(224, 64, last)


def small():
    """Gives the logits, after an average over so few pixels that each one counts."""
    return _residual(16, 16, [node("MatMul", ["i", "w3"], "y")])


def lstm():
    nodes = [node("LSTM", ["x", "w", "r"], "y", hidden_size=32)]
    return model(nodes, (4, 2, 16), {"w": (1, 128, 16), "r": (1, 128, 32)})


if __name__ == "__main__":
    for each in (resnet, small, lstm):
        with open(f"{sys.argv[1]}/{each.__name__}.onnx", "wb") as file:  # noqa: PTH123 - no pathlib
            file.write(each())
