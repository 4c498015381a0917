"""MIOpen's database keys and API traces, as the keys of workloads."""

import re
from collections.abc import Iterable, Mapping

from rocsmith.libraries.command_lines import Keys

# Each pattern starts with plain text, which Python finds fast.
KEY_ENDING = re.compile(
    r"-N[CDHW]{3,4}(?:-N[CDHW]{3,4}){0,2}-[A-Z\d]{3,20}-[FBW](?![A-Za-z])(?:_g\d{1,10})?"
)
_SIZES = r"\d+(?:x\d+){1,2}"
_KEY_START = re.compile(rf"\d+(?:-\d+){{2,3}}-{_SIZES}(?:-\d+){{4,5}}(?:-{_SIZES}){{3}}-\d$")
CALL = re.compile(
    r"miopenStatus_t miopen(?:Find)?(?:Convolution|RNN)(?:Forward|BackwardData|BackwardWeights)\w*"
)
# The three characters before Desc tell which argument it is.
DESCRIPTOR = re.compile(r"Desc(?<=([\s\S]{3})Desc) = (?!0x)((?:[\d{}, ]++|conv\dd|miopen\w++)++)")
STEPS = re.compile(r"(sequenceLen) = (\d+)")
DATA_TYPE = re.compile(r"dataType = (\w+)")
# An int32 tensor is the output of an int8 convolution.
_DATA_TYPES = {"0": "fp16", "1": "fp32", "2": "int8", "3": "int8", "5": "bf16"}
_DIRECTIONS = {"F": "forward", "B": "backward-data", "W": "backward-weights"}
_LSTM = 2


def pass_in(function: str) -> str:
    """Return the pass that a function's name has, such as "backward-data", or else ""."""
    found = re.search(r"Forward|BackwardData|BackwardWeights", function)
    return re.sub(r"(?<=d)(?=[DW])", "-", found[0]).lower() if found else ""


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


def keys_of_key(key: str) -> Keys:
    """Parse a database key. In the key of a backward pass, the first tensor is dy."""
    before, _, tail = key.partition("-N")
    if not (sizes := _KEY_START.search(before)):
        raise KeyError(key)
    *layouts, dtype, direction = f"N{tail}".split("-")
    fields = [_numbers(field) for field in sizes[0].split("-")]
    rank = len(fields[-2])
    first, taps = [field[0] for field in fields[: rank + 1]], fields[rank + 1]
    *second, batch = (field[0] for field in fields[rank + 2 : -4])
    given, made = (first, second) if direction[0] == "F" else (second, first)
    groups = max([1, *_numbers(direction)])
    return {
        "op": "conv",
        "dtype": dtype[:4].lower(),
        "passes": [_DIRECTIONS[direction[0]]],
        "input": [batch, *given],
        "filter": [made[0], given[0] // groups, *taps],
        "output": [batch, *made],
        **dict(zip(("pad", "stride", "dilation"), fields[-4:-1], strict=True)),
        "groups": groups,
        "channels_last": layouts[0].endswith("C"),
    }


def keys_of_call(function: str, found: Iterable[tuple[str, str]], data_type: str) -> Keys:
    """Parse an API trace. `data_type` is the last one set. Raises KeyError for a missing field."""
    fields = {re.split(r"\W", name)[-1]: text for name, text in reversed(list(found))}
    keys = _lstm(function, fields) if "RNN" in function else _conv(fields)
    dtype = _DATA_TYPES.get(data_type or "1", f"type {data_type}")
    return keys | {"dtype": dtype, "passes": [pass_in(function)]}


def _tensor(fields: Mapping[str, str], name: str) -> tuple[list[int], list[int]]:
    """Return a tensor's lengths, and its strides if the trace has them."""
    text = fields.get(name) or fields[f"d{name}"]
    lists = [*re.findall(r"\{([\d, ]*)\}", text), *re.findall(r"^[\d, ]+", text), "", ""]
    return _numbers(lists[0]), _numbers(lists[1])


def _conv(fields: Mapping[str, str]) -> Keys:
    (x, x_strides), (w, _), (y, y_strides) = (_tensor(fields, name) for name in "xwy")
    conv = fields["onv"]
    pad, stride, dilation = map(_numbers, re.findall(r"\{([\d, ]*)\}", conv)[:3])
    groups = re.search(r"\}, (\d+)", conv)
    # A tensor with lengths of 1 fits both layouts, so look at the input and at the output.
    last = any(s[1:2] == [1] and s[-1] > 1 for s in (x_strides, y_strides))
    return {
        "op": "conv",
        "input": x,
        "filter": w,
        "output": y,
        "pad": pad,
        "stride": stride,
        "dilation": dilation,
        "groups": int(groups[1]) if groups else 1,
        "transposed": "miopenTranspose" in conv,
        "channels_last": last,
    }


def _lstm(function: str, fields: Mapping[str, str]) -> Keys:
    hidden, layers, _, _, kind, both_ways, _, _, biased = _numbers(fields["rnn"])[:9]
    if kind != _LSTM:
        raise ValueError("workloads have no RNN but LSTM")
    # The input's descriptors are logged as a pointer, but the weights have a row for each input.
    other_rows = ((layers - 1) * (2 + both_ways) + 1) * hidden + 2 * layers * biased
    return {
        "op": "lstm",
        "steps": _numbers(fields["sequenceLen"])[0],
        "batch": _tensor(fields, "hx")[0][1],
        "input_size": _tensor(fields, "w")[0][0] - other_rows,
        "hidden": hidden,
        "layers": layers,
        "bidirectional": bool(both_ways),
        "inference": "Inference" in function,
    }
