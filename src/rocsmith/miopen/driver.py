"""MIOpenDriver's command lines, as the keys of workloads. Names and defaults are the driver's."""

import re
from typing import Any

Keys = dict[str, Any]

# Between words: spaces, the continuation marks of sh, cmd and PowerShell, and quotes.
_GAP = r"""[\s\\^`'",]{1,200}+"""
_FLAG = r"(?:--\w{1,40}+|-[A-Za-z_!@#$%^&*])"
_VALUE = r"-?[\w.,]{1,4000}+"
COMMAND = re.compile(
    rf"MIOpenDriver(?:\.exe)?:?{_GAP}(?P<base>\w{{1,24}}+)"
    rf"(?P<flags>(?:{_GAP}{_FLAG}(?:=|{_GAP}){_VALUE}){{0,80}}+)(?P<cut>[ \t]+{_FLAG}(?!\S))?"
)
_PAIR = re.compile(rf"({_FLAG})(?:=|{_GAP})({_VALUE})")
_BASE = re.compile(r"(conv|rnn|bnorm|pool)(?:_seq)?(b?fp\d+|int8)?(?:fp32)?")
_TYPES = {None: "fp32", "bfp16": "bf16"}
_PASSES = {1: "forward", 2: "backward-data", 4: "backward-weights"}

_IMAGE = "n:batchsize=100 c:in_channels=3 H:in_h=32 W:in_w=32 "
# Each is SHORT:LONG=DEFAULT.
_FLAGS = {
    "conv": _IMAGE + "!:in_d=32 k:out_channels=32 y:fil_h=3 x:fil_w=3 @:fil_d=3 p:pad_h=0 "
    "q:pad_w=0 $:pad_d=0 u:conv_stride_h=1 v:conv_stride_w=1 #:conv_stride_d=1 l:dilation_h=1 "
    "j:dilation_w=1 ^:dilation_d=1 _:spatial_dim=2 g:group_count=1 m:mode=conv z:pad_mode=default "
    "I:in_layout=NCHW Y:trans_output_pad_h=0 X:trans_output_pad_w=0 %:trans_output_pad_d=0 F:forw=",
    "rnn": "n:batchsize=4 W:in_h=32 H:hid_h=32 k:seq_len=10 l:num_layer=1 m:mode=tanh "
    "r:bidirection=0 c:fwdtype=0 U:use_dropout=0 P:dropout=0 F:forw=",
    "bnorm": "n:batchsize=32 c:in_channels=3 H:in_h=32 W:in_w=32 D:in_d=0 m:mode=0 b:back=0 "
    "F:forw=1",
    "pool": _IMAGE + ":input= y:win_h=3 x:win_w=3 p:pad_h=0 q:pad_w=0 v:pool_stride_h=1 "
    "u:pool_stride_w=1 m:mode=max F:forw=0",
}


def is_known(base: str) -> bool:
    return _BASE.fullmatch(base) is not None


def keys_of(base: str, flags: str, *, called: str, logged: bool) -> Keys:
    """`called` is the pass whose function printed the line. Raises ValueError with the reason."""
    named = _BASE.fullmatch(base)
    assert named
    table = re.findall(r"(\S?):(\w+)=(\S*)", _FLAGS[named[1]])
    names = {f"-{short}": long for short, long, _ in table}
    values = {long: default for _, long, default in table}
    values |= {names.get(flag, flag[2:]): text.rstrip(".,") for flag, text in _PAIR.findall(flags)}
    read = {"conv": _conv, "rnn": _rnn, "bnorm": _batchnorm, "pool": _pooling}[named[1]]
    keys: Keys = read(values) | {"dtype": _TYPES.get(named[2], named[2])}
    if "passes" not in keys:
        mask = int(values["forw"] or 0)
        every = (
            ["forward"] if keys["dtype"] == "int8" or keys.get("inference") else _PASSES.values()
        )
        chosen = [name for bit, name in _PASSES.items() if mask & bit]
        keys["passes"] = chosen or ([called] if called and not values["forw"] else list(every))
    # For a transposed convolution MIOpen logs the filters of one group, where the driver takes all.
    if keys.get("transposed") and not logged and keys["filter"][1] % keys["groups"] == 0:
        keys["filter"][1] //= keys["groups"]
    return keys


def _numbers(values: dict[str, str], *names: str) -> list[int]:
    return [int(values[name]) for name in names]


def _conv(values: dict[str, str]) -> Keys:
    def each_axis(name: str) -> list[int]:
        return _numbers(values, *(f"{name}_{axis}" for axis in axes))

    axes = "dhw" if values["spatial_dim"] == "3" else "hw"
    batch, given, filters = _numbers(values, "batchsize", "in_channels", "out_channels")
    groups, transposed = max(int(values["group_count"]), 1), values["mode"] == "trans"
    taps, pad, stride = each_axis("fil"), each_axis("pad"), each_axis("conv_stride")
    if transposed and any(each_axis("trans_output_pad")):
        raise ValueError("workloads have no output padding")
    if values["pad_mode"] == "same" and not transposed:
        # As the driver works it out.
        lengths = zip(each_axis("in"), taps, stride, strict=True)
        pad = [max(size - (n % max(step, 1) or step), 0) // 2 for n, size, step in lengths]
    return {
        "op": "conv",
        "input": [batch, given, *each_axis("in")],
        "filter": [given, filters, *taps] if transposed else [filters, given // groups, *taps],
        "pad": [0] * len(axes) if values["pad_mode"] == "valid" else pad,
        "stride": stride,
        "dilation": each_axis("dilation"),
        "groups": groups,
        "transposed": transposed,
        "channels_last": values["in_layout"].endswith("C"),
    }


def _rnn(values: dict[str, str]) -> Keys:
    if values["mode"] != "lstm":
        raise ValueError(f"workloads have no RNN of the kind {values['mode']}")
    steps, width, hidden, layers = _numbers(values, "seq_len", "in_h", "hid_h", "num_layer")
    drops = int(values["use_dropout"]) and layers > 1
    return {
        "op": "lstm",
        "steps": steps,
        # A list has the batch of each step.
        "batch": max(map(int, values["batchsize"].split(","))),
        "input_size": width,
        "hidden": hidden,
        "layers": layers,
        "bidirectional": values["bidirection"] == "1",
        "dropout": float(values["dropout"]) if drops else 0.0,
        "inference": values["fwdtype"] == "1",
    }


def _batchnorm(values: dict[str, str]) -> Keys:
    batch, channels, depth, height, width = _numbers(
        values, "batchsize", "in_channels", "in_d", "in_h", "in_w"
    )
    backward = values["back"] == "1" and values["forw"] != "2"
    return {
        "op": "batchnorm",
        # MIOpen folds a depth into the height.
        "input": [batch, channels, max(depth, 1) * height, width],
        "per_activation": values["mode"] == "0",
        "inference": values["forw"] == "2",
        "passes": ["forward"] * (values["forw"] != "0") + ["backward-data"] * backward,
    }


def _pooling(values: dict[str, str]) -> Keys:
    lengths = [int(each) for each in values["input"].partition(",")[0].split("x") if each]
    return {
        "op": "pooling",
        "input": lengths or _numbers(values, "batchsize", "in_channels", "in_h", "in_w"),
        "mode": "max" if values["mode"] == "max" else "average",
        "window": _numbers(values, "win_h", "win_w"),
        "stride": _numbers(values, "pool_stride_h", "pool_stride_w"),
        "pad": _numbers(values, "pad_h", "pad_w"),
        "passes": ["forward"] + ["backward-data"] * (values["forw"] != "1"),
    }
