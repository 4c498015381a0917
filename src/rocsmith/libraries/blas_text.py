"""GEMMs as rocBLAS and hipBLASLt name them: in bench commands, traces, profiles and errors."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from rocsmith.libraries.command_lines import GAP, Keys

Fields = Mapping[str, str]
"""A GEMM in the bench programs' option names."""

# Each pattern starts with plain text, which Python finds fast. A switch has no value.
_VALUE = r"(?:-?\d[\w.+-]{0,40}+|[A-Za-z_][\w./-]{0,200}+)"
_OPTION = rf"(--\w{{1,40}}+|-[a-z](?!\w))(?:(?:=|[ \t'\",]{{1,20}}+(?:[\\^`]\s+)?|\n[ \t]*(?=\S+[ \t]+-))({_VALUE}))?"  # noqa: E501
BENCH = re.compile(
    rf"-bench(?:(?<=(rocblas)-bench)|(?<=(hipblaslt)-bench))(?:\.exe)?((?:{GAP}{_OPTION}){{1,200}}+)"
)
TRACE = re.compile(
    r"gemm(?:(?<=rocblas_[hsdcz]gemm)|(?<=rocblas_gemm))\w*,[NTC],[NTC],[^\s]{0,1000}"
)
MAPPING = re.compile(r"transA: [^{}]{0,1500}\}")
"""The end of a profile's entry, or of the problem that an error of Tensile's shows."""
MATMUL = re.compile(r"\[rocblaslt_matmul\] [^\n]{0,100}Adesc=\[[^\n]{0,1500}")

_TYPES = {"s": "f32_r", "h": "f16_r", "d": "f64_r", "c": "f32_c", "z": "f64_c"}
_DTYPES = {"f32_r": "fp32", "f16_r": "fp16", "bf16_r": "bf16", "f64_r": "fp64"}
_TRACED_TYPES = {
    "R_32F": "f32_r",
    "R_16F": "f16_r",
    "R_16BF": "bf16_r",
    "R_64F": "f64_r",
    "COMPUTE_32F": "f32_r",
    "COMPUTE_64F": "f64_r",
}
_SYNONYMS = {
    "sizem": "m",
    "sizen": "n",
    "sizek": "k",
    "f": "function",
    "rocblas_function": "function",
    "r": "precision",
    "transposea": "transa",
    "transposeb": "transb",
    "batch": "batch_count",
    "col_stride_a": "lda",
    "col_stride_b": "ldb",
    "col_stride_c": "ldc",
    "col_stride_d": "ldd",
}
# Options that a workload cannot express, each with the values that a workload implies.
_PLAIN = {
    "alpha": {"1"},
    "beta": {"0"},
    "activation_type": {"none"},
    "epilogue": {"EPILOGUE_DEFAULT"},
    "solution_index": {"0", "-1"},
    "flags": {"0", "none"},
    "api_method": {"c"},
    "algo_method": {"heuristic", "0"},
    "strided_batch": {"true"},
    **{
        name: {"0", "false"}
        for name in (
            *("scalea", "scaleb", "scalec", "scaled", "scalealpha_vector", "bias_vector"),
            *("gradient", "use_e", "swizzlea", "swizzleb", "amaxd", "batch_mode", "math_mode"),
            *("splitk", "wgm", "grouped_gemm"),
        )
    },
}
LONG_FLAGS = {
    f"--{name}"
    for name in (
        *_SYNONYMS,
        *_SYNONYMS.values(),
        *_PLAIN,
        *(f"{name}_type" for name in (*"abcd", "compute", "scale", "bias", "aux")),
        *(f"{name}{matrix}" for name in ("ld", "stride_") for matrix in "abcde"),
        *(f"{name}{matrix}" for name in ("trans", "transpose", "swizzle") for matrix in "AB"),
        *(f"scale{matrix}" for matrix in (*"ABCD", "Alpha_vector")),
        *("any_stride", "rotating", "iters", "cold_iters", "algo", "initialization", "verify"),
        *("device", "yaml", "data", "amaxD", "bias_source", "atomics_allowed", "workspace"),
    )
    if len(name) > 1
}
WORDS = {
    *"NTCntchsdz",
    *("matmul", "none", "relu", "gelu", "heuristic", "all", "index", "cpp", "mix", "true", "false"),
    *(
        f"{prefix}{name}"
        for prefix in ("", "c_")
        for name in (*_TYPES.values(), "bf16_r", "xf32_r", "f8_r", "bf8_r", "i8_r", "i32_r")
    ),
    *(f"gemm{form}{ex}" for form in ("", "_batched", "_strided_batched") for ex in ("", "_ex")),
}
"""The bench programs' values that are no numbers."""


def _named(pairs: Iterator[tuple[str, str]]) -> dict[str, str]:
    return {_SYNONYMS.get(name.lower(), name.lower()): value for name, value in pairs}


def of_bench(program: str, options: str) -> Fields:
    given = _named((name.lstrip("-"), value) for name, value in re.findall(_OPTION, options))
    if "yaml" in given or "data" in given:
        raise ValueError("its problems are in a file")
    if not given.keys() & {"function", "m", "n", "k", "precision", "a_type"}:
        raise KeyError(options)
    needed = (*"mnk", "precision", "batch_count", "transa", "transb", "a_type", "compute_type")
    if cut := [name for name in needed if given.get(name) == ""]:
        raise ValueError(f"-{cut[0]} has no value")
    sizes = dict.fromkeys("mnk", "128")
    if program == "hipblaslt-bench":
        usual = {"function": "matmul", "precision": "f16_r", "compute_type": "f32_r"}
    else:
        usual = {"function": "", "precision": "f32_r"} | {f"ld{matrix}": "128" for matrix in "abc"}
    return sizes | usual | given


def of_trace(line: str) -> Fields:
    """Parse a line of rocBLAS's trace, which has the arguments in the order of the parameters."""
    function, *values = re.sub(r"\([^)]*\)", "0", line).split(",")
    typed, strided, batched = ("_ex" in function, "strided" in function, "batched" in function)

    def matrix(name: str) -> list[str]:
        names = [name, f"{name}_type", f"ld{name}"] if typed else [name, f"ld{name}"]
        return [*names, f"stride_{name}"] if strided else names

    names = ["transa", "transb", "m", "n", "k", "alpha", *matrix("a"), *matrix("b"), "beta"]
    names += matrix("c")
    if typed:
        names += matrix("d")
    if batched:
        names.append("batch_count")
    if typed:
        names += ["compute_type", "algo", "solution_index", "flags"]
    if len(values) < len(names):
        raise ValueError("the line is cut off")
    return dict(zip(names, values, strict=False)) | {"function": function}


def of_mapping(text: str) -> Fields:
    fields = _named(iter(re.findall(r"""(\w+): ["']?([\w.+-]+)""", text)))
    return {"function": "gemm_strided_batched_ex"} | fields


def of_matmul(line: str) -> Fields:
    """Parse a line of hipBLASLt's trace. Its rows and columns are those before transposition."""
    a, b, d, how = (
        _named(iter(re.findall(r"(\w+)=(\w+)", line.partition(f"{name}=[")[2].partition("]")[0])))
        for name in ("Adesc", "Bdesc", "Ddesc", "computeDesc")
    )
    types = {"a_type": a["type"], "b_type": b["type"], "d_type": d["type"]}
    types["compute_type"] = how["computetype"]
    return {
        "function": "matmul",
        "m": d["rows"],
        "n": d["cols"],
        "k": a["cols" if how["transa"] == "OP_N" else "rows"],
        "batch_count": d.get("batch_count", "1"),
        "lda": a["ld"],
        "ldb": b["ld"],
        "ldd": d["ld"],
        "epilogue": how["epilogue"],
        **{name: how[name][-1] for name in ("transa", "transb")},
        **{name: _TRACED_TYPES.get(value, value) for name, value in types.items()},
        **dict(re.findall(r" (alpha|beta)=(\S+)", line)),
    }


def keys_of(fields: Fields) -> tuple[Keys, list[str]]:
    """Return a workload's keys, and what it leaves out. Raises ValueError with the reason."""
    called = re.fullmatch(
        r"(?:rocblas_|testing_)?(?:([hsdcz])?gemm(_strided)?(_batched)?(_ex)?(?:_64)?|(matmul))",
        fields["function"],
    )
    if not called:
        raise ValueError(f"workloads have no function {fields['function'] or 'without a name'}")
    letter, strided, batched, _, matmul = called.groups()
    precision = letter or fields.get("precision", "").lower()
    a_type, *others, compute = (
        _TYPES.get(given := fields.get(f"{matrix}_type", precision).removeprefix("c_"), given)
        for matrix in (*"abcd", "compute")
    )
    if a_type not in _DTYPES:
        raise ValueError(f"workloads have no matrices of the type {a_type}")
    in_half = compute == a_type == "f16_r" and not matmul
    sums = a_type if in_half or a_type == "f64_r" else "f32_r"
    keys: dict[str, Any] = {name: int(fields[name]) for name in "mnk"} | {
        "op": "gemm",
        "dtype": _DTYPES[a_type],
        "compute": _DTYPES[sums],
        "batch": int(fields.get("batch_count", "1")) if batched or matmul else 1,
        "transpose_a": fields.get("transa", "N").upper() != "N",
        "transpose_b": fields.get("transb", "N").upper() != "N",
        "through": ["hipblaslt" if matmul else "rocblas"],
    }
    lost = [f"the type {other}" for other in dict.fromkeys(others) if other not in {a_type, ""}]
    if compute != sums:
        lost.append(f"compute_type {compute}")
    if batched and not strided:
        lost.append("the arrays of pointers")
    lost += _spacing(fields, keys)
    for name, plain in _PLAIN.items():
        if name in fields and re.sub(r"\.0*$", "", fields[name]) not in plain:
            lost.append(f"{name} {fields[name]}".strip())
    return keys, lost


def _spacing(fields: Fields, keys: Keys) -> Iterator[str]:
    """Yield the leading dimensions and strides that a workload's packed matrices do not have.

    A leading dimension that is too small does not count, as the bench programs raise it.
    """
    m, n, k = (keys[size] for size in "mnk")
    shapes = {"a": (k, m) if keys["transpose_a"] else (m, k), "c": (m, n), "d": (m, n)}
    shapes["b"] = (n, k) if keys["transpose_b"] else (k, n)
    for name, (rows, columns) in sorted(shapes.items()):
        if int(leading := fields.get(f"ld{name}", "0")) > rows:
            yield f"ld{name} {leading}"
        stride = fields.get(f"stride_{name}")
        if keys["batch"] > 1 and stride and int(stride) != rows * columns:
            yield f"stride_{name} {stride}"
