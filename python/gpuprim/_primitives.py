"""The primitives, as functions of arrays.

Each computes in float32 and rounds once to its result. That result is row-major
and has the first source's type, unless `dtype` or `layout` says otherwise, or it
is written into `out`.
"""

import operator
from collections.abc import Sequence
from typing import Any, Literal, Protocol, get_args

import numpy as np

from ._op import Op, check_int32, float_bits, like
from ._packed import Packed
from ._trace import Tensor, Value
from ._types import Shape, TensorType


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


Array = SupportsDLPack | Packed | Tensor

BinaryKind = Literal[
    "add", "sub", "mul", "div", "min", "max", "ge", "gt", "le", "lt", "eq", "ne",
    "select",
]  # fmt: skip

EltwiseKind = Literal[
    "relu", "elu", "soft_relu", "logistic", "hardsigmoid", "hardswish", "gelu_erf",
    "gelu_tanh", "mish", "swish", "linear", "clip", "clip_v2", "pow", "round", "abs",
    "square", "sqrt", "exp", "log", "tanh",
]  # fmt: skip

# A default of 0 would make these constant, or not the function of that name.
_NEED_ALPHA_AND_BETA = ("hardsigmoid", "hardswish", "clip", "clip_v2", "pow")
_NEED_ALPHA = ("elu", "soft_relu", "swish", "linear", *_NEED_ALPHA_AND_BETA)


def _check_kind(kind: str, kinds: Any) -> str:
    if not isinstance(kind, str) or kind not in get_args(kinds):
        raise ValueError(f"the kind must be one of {', '.join(get_args(kinds))}")
    return kind


def _read_parameter(op: Op, operand: Any, rank: int, number_dtype: str) -> Value:
    value = op.read(operand, number_dtype)
    return op.broadcastable(value, rank) if value.type.shape else value


def _add_quantization(op: Op, name: str, operand: Any, shape: Shape) -> None:
    """A size between 1 and the source's means groups."""
    dtype = "float32" if name.endswith("scale") else "int32"
    value = _read_parameter(op, operand, len(shape), dtype)
    op.add_clause(name, value)
    sizes = list(zip(value.type.shape, shape, strict=False))
    if any(
        count not in (1, size) and (count == 0 or size % count) for count, size in sizes
    ):
        raise ValueError(f"{name}'s shape {value.type.shape} does not divide {shape}")
    groups = [1 if count in (1, size) else size // count for count, size in sizes]
    if any(group != 1 for group in groups):
        op.attributes.append(f"{name}_groups = array<i64: {str(groups)[1:-1]}>")


def reorder(
    src: Array,
    dtype: Any = None,
    layout: str | None = None,
    *,
    src_scale: Array | float | None = None,
    src_zero_point: Array | int | None = None,
    dst_scale: Array | float | None = None,
    dst_zero_point: Array | int | None = None,
    beta: float = 0.0,
    sum_zero_point: int = 0,
    saturate: bool = False,
    seed: Array | int | None = None,
    out: Array | None = None,
) -> Any:
    """Changes a tensor's type and layout, and quantizes it.

        v = (src - src_zero_point) * src_scale + (out - sum_zero_point) * beta
        result = v * (1 / dst_scale) + dst_zero_point

    Each dim of a scale or a zero point divides the source's, and the elements of a
    group share a value. For an 8-bit float result, `saturate` clamps to the finite
    range and `seed` rounds stochastically.
    """
    op = Op("reorder", out)
    source = op.read(src)
    for name, operand in (
        ("src_scale", src_scale),
        ("src_zero_point", src_zero_point),
        ("dst_scale", dst_scale),
        ("dst_zero_point", dst_zero_point),
    ):
        if operand is not None:
            _add_quantization(op, name, operand, source.type.shape)
    if seed is not None:
        op.add_clause("seed", op.read(seed, "int32"))
    if beta != 0:
        if out is None:
            raise TypeError("beta needs `out`, whose old values it adds")
        op.add_float("beta", beta)
    if sum_zero_point != 0:
        op.attributes.append(f"sum_zero_point = {check_int32(sum_zero_point)} : i32")
    if saturate:
        op.attributes.append("saturate")
    return op.finish([source], like(source), dtype, layout)


def binary(
    kind: BinaryKind,
    lhs: Array | float,
    rhs: Array | float,
    condition: Array | None = None,
    *,
    lhs_scale: Array | float | None = None,
    rhs_scale: Array | float | None = None,
    dtype: Any = None,
    layout: str | None = None,
    out: Array | None = None,
) -> Any:
    """Computes `kind(lhs * lhs_scale, rhs * rhs_scale)`, broadcasting as NumPy does.

    "select" gives `lhs` where `condition`, a bool or int8 tensor, is not 0.
    """
    op = Op(f"binary {_check_kind(kind, BinaryKind)}", out)
    operands = [lhs, rhs] if condition is None else [lhs, rhs, condition]
    values = [op.read(operand) for operand in operands]
    shape = np.broadcast_shapes(*(value.type.shape for value in values))
    sources = [op.broadcastable(value, len(shape)) for value in values]
    for name, scale in (("lhs_scale", lhs_scale), ("rhs_scale", rhs_scale)):
        if scale is not None:
            op.add_clause(name, op.read(scale))
    return op.finish(sources, TensorType(shape, sources[0].type.dtype), dtype, layout)


def sum(
    inputs: Sequence[Array],
    scales: Sequence[float] | None = None,
    *,
    dtype: Any = None,
    layout: str | None = None,
    out: Array | None = None,
) -> Any:
    """Adds up tensors of one shape from left to right, each times its scale."""
    op = Op("sum", out)
    if not isinstance(inputs, Sequence) or not inputs:
        raise TypeError("sum takes a list of one or more tensors")
    sources = [op.read(operand) for operand in inputs]
    if scales is not None:
        if len(scales) != len(sources):
            raise ValueError(
                f"there are {len(scales)} scales for {len(sources)} inputs"
            )
        op.attributes.append(
            f"scales = array<f32: {', '.join(map(float_bits, scales))}>"
        )
    return op.finish(sources, like(sources[0]), dtype, layout)


def shuffle(
    src: Array,
    axis: int,
    group_size: int,
    *,
    backward: bool = False,
    layout: str | None = None,
    out: Array | None = None,
) -> Any:
    """Interleaves the groups of one axis: with groups of 2, 0 to 5 become 0 2 4 1 3 5.

    `backward` undoes that.
    """
    op = Op("shuffle", out)
    source = op.read(src)
    rank = len(source.type.shape)
    if not -rank <= axis < rank:
        raise ValueError(f"a tensor of rank {rank} has no axis {axis}")
    op.attributes.append(f"axis = {operator.index(axis) % rank}")
    op.attributes.append(f"group_size = {operator.index(group_size)}")
    if backward:
        op.attributes.append("backward")
    return op.finish([source], like(source), None, layout)


def eltwise(
    kind: EltwiseKind,
    src: Array,
    alpha: float | None = None,
    beta: float | None = None,
    *,
    dtype: Any = None,
    layout: str | None = None,
    out: Array | None = None,
) -> Any:
    """Applies one of oneDNN's functions, with oneDNN's `alpha` and `beta`.

    A kind needs those that it uses, but relu's `alpha` and linear's `beta` are 0
    by default.
    """
    op = Op(f"eltwise {_check_kind(kind, EltwiseKind)}", out)
    source = op.read(src)
    for name, value, kinds in (
        ("alpha", alpha, _NEED_ALPHA),
        ("beta", beta, _NEED_ALPHA_AND_BETA),
    ):
        if value is not None:
            op.add_float(name, value)
        elif kind in kinds:
            raise TypeError(f"{kind} needs `{name}`")
    return op.finish([source], like(source), dtype, layout)


def prelu(
    src: Array,
    weights: Array | float,
    *,
    dtype: Any = None,
    layout: str | None = None,
    out: Array | None = None,
) -> Any:
    """Multiplies the elements that are not positive by `weights`, which broadcast."""
    op = Op("prelu", out)
    source = op.read(src)
    slopes = op.broadcastable(op.read(weights), len(source.type.shape))
    return op.finish([source, slopes], like(source), dtype, layout)


def rnn_weights_reorder(
    src: Array,
    scale: Array | float | None = None,
    *,
    layout: str | None = None,
    out: Array | None = None,
) -> Any:
    """Quantizes an RNN's weights to int8, as `src * scale`.

    The dims are layers, directions, inputs, gates and outputs; a projection has no
    gates. By default the result is a `Packed`, which ends in its compensation.
    """
    op = Op("rnn_weights_reorder", out)
    source = op.read(src)
    shape = source.type.shape
    if len(shape) not in (4, 5):
        raise ValueError(f"RNN weights have rank 4 or 5, not {len(shape)}")
    if scale is not None:
        op.add_clause("scale", _read_parameter(op, scale, len(shape), "float32"))
    tag, mask = ("abcde", 27) if len(shape) == 5 else ("abcd", 11)
    default = TensorType(shape, "int8", f"{tag}, compensation = [rnn : {mask}]")
    return op.finish([source], default, None, layout)
