"""Ops that fill, count or copy."""

from typing import Any

import torch

from .._body import Body
from .._errors import UnsupportedError
from .._values import Value
from .operands import convert
from .registry import Op, rule

# The graph gives a result's type, device and strides, so rules ignore those options.


def _fill(op: Op, number: Any, options: dict[str, Any]) -> Value:
    if options.get("pin_memory"):
        raise UnsupportedError("its result is in pinned memory")
    return convert(number, op.shape, op.dtype)


@rule("zeros", "zeros_like", "new_zeros", "zero")
@rule("empty", "empty_like", "new_empty", "empty_strided", "new_empty_strided")
@rule("empty_permuted")
def _zeros(op: Op, *sizes: Any, **options: Any) -> Value:
    return _fill(op, 0, options)


@rule("ones", "ones_like", "new_ones")
def _ones(op: Op, *sizes: Any, **options: Any) -> Value:
    return _fill(op, 1, options)


@rule("full", "full_like", "new_full", "fill", "scalar_tensor", "prims.fill")
def _full(op: Op, *arguments: Any, **options: Any) -> Value:
    return _fill(op, arguments[-1], options)


@rule("clone", "_to_copy", "lift_fresh_copy", "prims.clone")
def _copy_of(op: Op, x: Value, **options: Any) -> Value:
    if op.arguments[0].device != op.result.device:
        raise UnsupportedError("it copies between devices")
    return _fill(op, x, options)


@rule("prims.copy_strided")
def _copy_strided(op: Op, x: Value, stride: Any) -> Value:
    return convert(x, op.shape, op.dtype)


@rule("prims.convert_element_type")
def _convert(op: Op, x: Value, dtype: torch.dtype) -> Value:
    return convert(x, op.shape, dtype)


@rule("copy")
def _copy(op: Op, old: Value, x: Value, non_blocking: bool = False) -> Value:
    return convert(x, op.shape, op.dtype)


@rule("prims.iota")
def _count(op: Op, length: Any, *, start: Any, step: Any, **options: Any) -> Value:
    body = Body(op.shape)
    position = body.position(body.index[0])
    if any(isinstance(each, float | torch.SymFloat) for each in (start, step)):
        if not op.dtype.is_floating_point:
            raise UnsupportedError("it counts integers in steps of a float")
        # The type in which eager mode computes.
        is_wide = op.dtype == torch.float64 or (
            op.dtype == torch.float32 and op.device.type == "cpu"
        )
        position = position.to(torch.float64 if is_wide else torch.float32)
    return body.store((position * step + start).to(op.dtype))


@rule("arange")
def _arange(op: Op, *bounds: Any, **options: Any) -> Value:
    if options.get("pin_memory"):
        raise UnsupportedError("its result is in pinned memory")
    start = bounds[0] if len(bounds) > 1 else 0
    step = bounds[2] if len(bounds) > 2 else 1
    return _count(op, None, start=start, step=step)
