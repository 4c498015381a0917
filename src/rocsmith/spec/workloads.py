"""Workloads: the problems that are smoke-tested and precompiled."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from rocsmith.spec.document import Count, Model, Name, Versioned, invalid

Pass = Literal["forward", "backward-data", "backward-weights"]
FindMode = Literal["default", "normal", "immediate"]
ALL_PASSES: tuple[Pass, ...] = ("forward", "backward-data", "backward-weights")
Margin = Annotated[int, Field(strict=True, ge=0, lt=2**31)]


class _Workload(Model):
    name: Name
    dtype: Literal["fp32", "fp16", "bf16"] = "fp32"
    passes: tuple[Pass, ...] = Field(ALL_PASSES, min_length=1)

    @field_validator("passes")
    @classmethod
    def _in_running_order(cls, passes: tuple[Pass, ...]) -> tuple[Pass, ...]:
        return tuple(name for name in ALL_PASSES if name in passes)


class Conv(_Workload):
    """A convolution. Shapes are batch, channels, then one to three spatial lengths."""

    op: Literal["conv"]
    dtype: Literal["fp32", "fp16", "bf16", "int8"] = "fp32"  # type: ignore[assignment]
    input: tuple[Count, ...] = Field(min_length=3, max_length=5)
    filter: tuple[Count, ...]
    """[k, c / groups, ...], or [c, k / groups, ...] when transposed."""
    output: tuple[Count, ...] = ()
    """Worked out when left out, and checked when given."""
    pad: tuple[Margin, ...] = ()
    stride: tuple[Count, ...] = ()
    dilation: tuple[Count, ...] = ()
    groups: Count = 1
    transposed: bool = False
    channels_last: bool = False
    """Lay tensors out as NHWC or NDHWC. Shapes are written in the same order either way."""
    find: tuple[FindMode, ...] = Field(("default", "normal", "immediate"), min_length=1)
    """The ways of choosing a solver that are run."""

    @model_validator(mode="before")
    @classmethod
    def _as_2d(cls, data: Any) -> Any:
        """Turn a 1-D convolution into a 2-D one of height 1, as frameworks do for MIOpen."""
        if not (isinstance(data, dict) and isinstance(data.get("input"), list | tuple)):
            return data
        lengths = {"input": 3, "filter": 3, "output": 3, "pad": 1, "stride": 1, "dilation": 1}
        flat = [
            k
            for k, n in lengths.items()
            if isinstance(data.get(k), list | tuple) and len(data[k]) == n
        ]
        return data | {
            k: [*data[k][:-1], int(k != "pad"), data[k][-1]] for k in flat if "input" in flat
        }

    @model_validator(mode="after")
    def _complete(self) -> Self:
        spatial = len(self.input) - 2
        if len(self.filter) != len(self.input):
            raise invalid(f'"filter" should have {len(self.input)} lengths, as "input".', "filter")
        for key, usual in (("pad", 0), ("stride", 1), ("dilation", 1)):
            values = getattr(self, key) or (usual,) * spatial
            if len(values) != spatial:
                raise invalid(f'"{key}" should have {spatial} values, one for each axis.', key)
            object.__setattr__(self, key, values)
        _settle_passes(self, "int8" if self.dtype == "int8" else None)
        output = (self.input[0], self._output_channels(), *self._output_lengths())
        if min(output) < 1:
            raise invalid("the filter is larger than the padded input.", "filter")
        if self.output not in {(), output}:
            raise invalid(f'"output" should be {list(output)}, or be left out.', "output")
        object.__setattr__(self, "output", output)
        return self

    def _output_channels(self) -> int:
        whole, grouped = self.filter[0], self.filter[1] * self.groups
        taken, given = (whole, grouped) if self.transposed else (grouped, whole)
        if taken != self.input[1]:
            message = f"the filter takes {taken} channels, but the input has {self.input[1]}."
            raise invalid(message, "filter")
        if whole % self.groups:
            raise invalid(f"{whole} filters do not divide into {self.groups} groups.", "groups")
        return given

    def _output_lengths(self) -> list[int]:
        lengths = []
        axes = zip(
            self.input[2:], self.filter[2:], self.pad, self.stride, self.dilation, strict=True
        )
        for length, taps, pad, stride, dilation in axes:
            span = dilation * (taps - 1) + 1
            if self.transposed:
                lengths.append((length - 1) * stride - 2 * pad + span)
            else:
                lengths.append((length + 2 * pad - span) // stride + 1)
        return lengths


class Lstm(_Workload):
    op: Literal["lstm"]
    steps: Count
    batch: Count
    input_size: Count
    hidden: Count
    layers: Count = 1
    bidirectional: bool = False
    dropout: float = Field(0.0, ge=0.0, lt=1.0)
    inference: bool = False
    """Run the forward pass as for inference, which keeps nothing for the backward passes."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.dropout and self.layers == 1:
            raise invalid('dropout acts between layers. Set "layers" to 2 or more.', "dropout")
        _settle_passes(self, "inference" if self.inference else None)
        return self


class _Layer(_Workload):
    """A layer whose backward pass is one call."""

    input: tuple[Count, ...] = Field(min_length=4, max_length=4)
    passes: tuple[Literal["forward", "backward-data"], ...] = Field(
        ("forward", "backward-data"), min_length=1
    )
    channels_last: bool = False


class BatchNorm(_Layer):
    op: Literal["batchnorm"]
    per_activation: bool = False
    """Keep statistics for each element of an image, and not for each channel."""
    inference: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _settle_passes(self, "inference" if self.inference else None)
        return self


class Pooling(_Layer):
    op: Literal["pooling"]
    mode: Literal["max", "average"] = "max"
    window: tuple[Count, Count]
    stride: tuple[Count, Count] = (1, 1)
    pad: tuple[Margin, Margin] = (0, 0)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for length, window, pad in zip(self.input[2:], self.window, self.pad, strict=True):
            if not pad < window <= length + 2 * pad:
                raise invalid("the window must exceed the padding and fit the input.", "window")
        return self


class Gemm(_Workload):
    """A batch of matrix products, each of an m x k and a k x n matrix. It needs no MIOpen."""

    op: Literal["gemm"]
    dtype: Literal["fp32", "fp16", "bf16", "fp64"] = "fp32"  # type: ignore[assignment]
    passes: tuple[Literal["forward"], ...] = Field(("forward",), min_length=1)
    m: Count
    n: Count
    k: Count
    batch: Count = 1
    compute: Literal["fp32", "fp16", "fp64"] = "fp32"
    """The type of the sums: fp64 for fp64 matrices, or else fp32. rocBLAS's hgemm has fp16."""
    transpose_a: bool = False
    transpose_b: bool = False
    zero_alpha: bool = False
    """The second product has an alpha of 0, so it only scales C."""
    through: tuple[Literal["rocblas", "hipblaslt"], ...] = Field(
        ("rocblas", "hipblaslt"), min_length=1
    )
    """The libraries to run it through, where the subject has them for the target and type."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.dtype == "fp64" and "compute" not in self.model_fields_set:
            object.__setattr__(self, "compute", "fp64")
        if (self.compute == "fp64") != (self.dtype == "fp64"):
            raise invalid('only fp64 has sums in fp64, and no others. Remove "compute".', "compute")
        if self.compute == "fp16" and (self.dtype, self.through) != ("fp16", ("rocblas",)):
            raise invalid('sums in fp16 need "dtype: fp16" and "through: [rocblas]".', "compute")
        return self


def _settle_passes(workload: _Workload, forward_only: str | None) -> None:
    """Limit a workload to the forward pass, if `forward_only` names a reason to."""
    if forward_only and "passes" not in workload.model_fields_set:
        object.__setattr__(workload, "passes", ("forward",))
    if forward_only and workload.passes != ("forward",):
        raise invalid(f'{forward_only} has no backward pass. Remove "passes".', "passes")


Workload = Annotated[Conv | Lstm | BatchNorm | Pooling | Gemm, Field(discriminator="op")]


def suits_own_kernels(workload: Workload) -> bool:
    """Whether kernels/conv2d.hip or kernels/lstm.hip can compute its forward pass."""
    if isinstance(workload, Conv):
        plain = not (workload.transposed or workload.channels_last) and workload.groups == 1
        return workload.dtype == "fp32" and plain and workload.dilation == (1, 1)
    one_layer = isinstance(workload, Lstm) and workload.layers == 1 and not workload.bidirectional
    return workload.dtype == "fp32" and one_layer


class WorkloadList(Versioned):
    """kernels/workloads/NAME.yaml."""

    workloads: tuple[Workload, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        seen = set()
        for index, workload in enumerate(self.workloads):
            if workload.name in seen:
                message = f'two workloads are named "{workload.name}". Rename one.'
                raise invalid(message, "workloads", index, "name")
            seen.add(workload.name)
        return self
