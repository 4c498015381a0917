"""MIOpenDriver's command lines, as the keys of workloads. Names and defaults are the driver's."""

import re

from rocsmith.libraries.command_lines import GAP, Keys

_FLAG = r"(?:--\w{1,40}+|-[A-Za-z_!@#$%^&*~])"
_VALUE = r"-?[\w.,]{1,4000}+"


OPERATIONS = ("conv", "rnn", "bnorm", "pool")


def _flags(least: int) -> str:
    pairs = rf"(?:{GAP}{_FLAG}(?:=|{GAP}){_VALUE}){{{least},80}}+"
    return rf"(?P<flags>{pairs})(?P<cut>[ \t]+{_FLAG}(?!\S))?"


COMMAND = re.compile(rf"MIOpenDriver(?:\.exe)?:?{GAP}(?P<base>\w{{1,24}}+){_flags(0)}")
# Arguments without the program's name. Three flags are required, to tell them from other text.
ARGUMENTS = [
    re.compile(
        rf"(?P<base>{name}(?<![\w./=-]{name})(?<!Driver {name})(?<!-m {name})"
        rf"(?:_seq)?(?:b?fp\d+|int8){{0,2}}){_flags(3)}"
    )
    for name in OPERATIONS
]
MODE_FLAG = re.compile(rf"-\s*m(?:\s*o\s*d\s*e)?{GAP}$")
"""Matches the flag before a "conv" that is only that flag's value, and starts no command."""
_PAIR = re.compile(rf"({_FLAG})(?:=|{GAP})({_VALUE})")
_BASE = re.compile(r"(conv|rnn|bnorm|pool)(_seq)?(b?fp\d+|int8)?(fp32)?")
_TYPES = {None: "fp32", "bfp16": "bf16"}
_PASSES = {1: "forward", 2: "backward-data", 4: "backward-weights"}

_IMAGE = "n:batchsize=100 c:in_channels=3 H:in_h=32 W:in_w=32 "
# Each is SHORT:LONG=DEFAULT.
_FLAGS = {
    "conv": _IMAGE + "!:in_d=32 k:out_channels=32 y:fil_h=3 x:fil_w=3 @:fil_d=3 p:pad_h=0 "
    "q:pad_w=0 $:pad_d=0 u:conv_stride_h=1 v:conv_stride_w=1 #:conv_stride_d=1 l:dilation_h=1 "
    "j:dilation_w=1 ^:dilation_d=1 _:spatial_dim=2 g:group_count=1 m:mode=conv z:pad_mode=default "
    "I:in_layout= f:fil_layout= O:out_layout= Y:trans_output_pad_h=0 X:trans_output_pad_w=0 "
    "%:trans_output_pad_d=0 F:forw=",
    "rnn": "n:batchsize=4 W:in_h=32 H:hid_h=32 k:seq_len= l:num_layer=1 m:mode=tanh b:bias=0 "
    "r:bidirection=0 c:fwdtype=0 U:use_dropout=0 P:dropout=0 F:forw= :batch_size= :in_vec=",
    "bnorm": "n:batchsize=32 c:in_channels=3 H:in_h=32 W:in_w=32 D:in_d=0 m:mode=0 b:back=0 "
    "F:forw=0 L:layout=",
    "pool": _IMAGE + ":input= y:win_h=3 x:win_w=3 p:pad_h=0 q:pad_w=0 v:pool_stride_h=1 "
    "u:pool_stride_w=1 m:mode=max F:forw=0",
}
# Flags that a workload cannot express, each with the value that a workload implies. * stands for
# any value, as that flag does not change what is computed.
_TIMING = "i:iter=* V:verify=* t:time=* w:wall=* :gpubuffer_check=* :tuning_policy=* "
_FIXED = {
    "conv": _TIMING + "s:search=* P:printconv=* G:gpualloc=* C:verification_cache=* b:bias=0 "
    "S:solution=-1 r:pad_val=0 Z:tensor_vect=0 L:vector_length=1 U:in_cast_type=-1 "
    "R:wei_cast_type=-1 T:out_cast_type=-1 M:math_type=-1",
    "rnn": _TIMING + "p:inputmode=0 q:use_padding=0 a:rnnalgo=0 f:datatype=* L:seed_low=* "
    "M:seed_high=* I:io_layout=1",
    "bnorm": _TIMING + "P:printconv=* s:save=* r:run=* I:inverse_variance=0 f:activ_mode=0 "
    "A:alpha=1 B:beta=0",
    "pool": _TIMING + "P:print=* M:index_position=0 z:pad_mode=default r:pad_val=0 "
    "I:index_type=miopenIndexUint32",
}
LONG_FLAGS = {
    f"--{name}"
    for table in (*_FLAGS.values(), *_FIXED.values())
    for name in re.findall(r":(\w+)=", table)
}
WORDS = {
    *("trans", "default", "same", "valid", "lstm", "gru", "tanh", "relu", "max", "avg", "avg_in"),
    *("NCHW", "NHWC", "NCDHW", "NDHWC", "CHWN", "miopenIndexUint32"),
    *(
        f"{name}{dtype}{scale}"
        for name in (*OPERATIONS, "rnn_seq")
        for dtype in ("", "fp16", "bfp16", "fp32", "fp64", "int8", "fp8", "bfp8")
        for scale in ("", "fp32")
    ),
}
"""The operations, and the values that are no numbers."""


def is_known(base: str) -> bool:
    return _BASE.fullmatch(base) is not None


def keys_of(base: str, flags: str, *, called: str, logged: bool) -> tuple[Keys, list[str]]:
    """Return a workload's keys, and what it leaves out. Raises ValueError with the reason.

    `called` is the pass whose function printed the line.
    """
    named = _BASE.fullmatch(base)
    assert named
    op, sequences, dtype, narrow_scale = named.groups()
    read, fixed = (re.findall(r"(\S?):(\w+)=(\S*)", table[op]) for table in (_FLAGS, _FIXED))
    names = {f"{'-' if s else '--'}{s or long}": long for s, long, _ in (*read, *fixed)}
    given = {names.get(f, f.removeprefix("--")): v.rstrip(".,") for f, v in _PAIR.findall(flags)}
    values = {long: default for _, long, default in read}
    if op == "rnn":
        values["seq_len"] = "10" if sequences else "1"
    usual = {long: value for _, long, value in fixed}
    lost = [
        f"{name} {value}"
        for name, value in given.items()
        if name not in values and usual.get(name) not in {"*", re.sub(r"\.0*$", "", value)}
    ]
    if narrow_scale:
        lost.append("the scale's type")
    values |= given
    parse = {"conv": _conv, "rnn": _rnn, "bnorm": _batchnorm, "pool": _pooling}[op]
    keys: Keys = parse(values, lost) | {"dtype": _TYPES.get(dtype, dtype)}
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
    return keys, lost


def _is_channels_last(layouts: list[str], lost: list[str]) -> bool:
    """Whether the first layout is NHWC. A workload has only one, so others are added to `lost`."""
    plain = [layout.upper().replace("D", "") or "NCHW" for layout in layouts]
    first = "NHWC" if plain[0] == "NHWC" else "NCHW"
    lost += (f"the layout {layout}" for layout in dict.fromkeys(plain) if layout != first)
    return first == "NHWC"


def _numbers(values: dict[str, str], *names: str) -> list[int]:
    return [int(values[name]) for name in names]


def _conv(values: dict[str, str], lost: list[str]) -> Keys:
    def each_axis(name: str) -> list[int]:
        return _numbers(values, *(f"{name}_{axis}" for axis in axes))

    axes = "dhw" if values["spatial_dim"] == "3" else "hw"
    batch, given, filters = _numbers(values, "batchsize", "in_channels", "out_channels")
    groups, transposed = max(int(values["group_count"]), 1), values["mode"] == "trans"
    taps, pad, stride = each_axis("fil"), each_axis("pad"), each_axis("conv_stride")
    layouts = [values[f"{name}_layout"] for name in ("in", "fil", "out")]
    if transposed and any(each_axis("trans_output_pad")):
        raise ValueError("workloads have no output padding")
    if values["pad_mode"] == "same" and not transposed:
        # This is the driver's own formula.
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
        "channels_last": _is_channels_last(layouts, lost),
    }


def _rnn(values: dict[str, str], lost: list[str]) -> Keys:
    if values["mode"] != "lstm":
        raise ValueError(f"workloads have no RNN of the kind {values['mode']}")
    steps, hidden, layers = _numbers(values, "seq_len", "hid_h", "num_layer")
    # The batch size may be a list, with one size for each step.
    batches = set(map(int, (values["batch_size"] or values["batchsize"]).split(",")))
    if len(batches) > 1:
        lost.append("the shorter sequences")
    if values["bias"] == "0":
        lost.append("bias 0")
    drops = int(values["use_dropout"]) and layers > 1
    return {
        "op": "lstm",
        "steps": steps,
        "batch": max(batches),
        "input_size": int(values["in_vec"] or values["in_h"]),
        "hidden": hidden,
        "layers": layers,
        "bidirectional": values["bidirection"] == "1",
        "dropout": float(values["dropout"]) if drops else 0.0,
        "inference": values["fwdtype"] == "1",
    }


def _batchnorm(values: dict[str, str], lost: list[str]) -> Keys:
    batch, channels, depth, height, width = _numbers(
        values, "batchsize", "in_channels", "in_d", "in_h", "in_w"
    )
    backward = values["back"] == "1" and values["forw"] == "0"
    return {
        "op": "batchnorm",
        # MIOpen folds a depth into the height.
        "input": [batch, channels, max(depth, 1) * height, width],
        "per_activation": values["mode"] == "0",
        "inference": values["forw"] == "2",
        "channels_last": _is_channels_last([values["layout"]], lost),
        "passes": ["backward-data" if backward else "forward"],
    }


def _pooling(values: dict[str, str], lost: list[str]) -> Keys:
    """Parse pooling. -W is the width in old drivers, and in new ones LENGTHS[,STRIDES|LAYOUT]."""
    tensor = values["input"] or (values["in_w"] if "x" in values["in_w"] else "")
    sizes, _, layout = tensor.partition(",")
    lengths = [int(size) for size in sizes.split("x") if size]
    lengths = lengths or _numbers(values, "batchsize", "in_channels", "in_h", "in_w")
    if len(lengths) != 4:
        raise ValueError("workloads have pooling in two dimensions only")
    if layout[:1].isdigit():
        _, c, h, w = lengths
        packed = {f"{c * h * w}x1x{w * c}x{c}": "NHWC", f"{c * h * w}x{h * w}x{w}x1": "NCHW"}
        layout = packed.get(layout, layout)
    if values["mode"] == "avg_in":
        lost.append("mode avg_in")
    return {
        "op": "pooling",
        "input": lengths,
        "mode": "max" if values["mode"] == "max" else "average",
        "window": _numbers(values, "win_h", "win_w"),
        "stride": _numbers(values, "pool_stride_h", "pool_stride_w"),
        "pad": _numbers(values, "pad_h", "pad_w"),
        "channels_last": _is_channels_last([layout], lost),
        "passes": ["forward", "backward-data"] if values["forw"] == "0" else ["forward"],
    }
