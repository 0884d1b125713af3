"""Ops that combine the elements along some dims."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import guard_or_false

from .._body import Body
from .._elements import Element, working_type
from .._errors import UnsupportedError
from .._sizes import Size, count, is_known, wrap_dim
from .._values import Value, reshape
from .operands import flatten_index
from .registry import Op, rule

Dims = int | Sequence[int] | None


def widen(x: Element) -> Element:
    """A reduction needs at least 32 bits."""
    return x.to(torch.int32) if not x.is_float and x.dtype.itemsize < 4 else x.widen()


def _limits(dtype: torch.dtype) -> tuple[float, float]:
    if dtype.is_floating_point:
        return -math.inf, math.inf
    return torch.iinfo(dtype).min, torch.iinfo(dtype).max


def fold(
    body: Body, x: Element, identity: float, combine: Callable[..., Element]
) -> Element:
    x = widen(x)
    return body.reduce([x], [identity], lambda a, b: [combine(a[0], b[0])])[0]


def total(body: Body, x: Element) -> Element:
    return fold(body, x, 0, operator.add)


def largest(body: Body, x: Element) -> Element:
    x = widen(x)
    return fold(body, x, _limits(x.dtype)[0], Element.maximum)


def _smallest(body: Body, x: Element) -> Element:
    x = widen(x)
    return fold(body, x, _limits(x.dtype)[1], Element.minimum)


def find_first_largest(body: Body, x: Element, label: Element) -> Element:
    """The least label among the largest points. NaN is larger than any number."""
    none = _limits(label.dtype)[1]

    def combine(*pairs: Sequence[Element]) -> list[Element]:
        best = pairs[0][0].maximum(pairs[1][0])
        first, second = (
            (key.equals(best) | key.differs(key)).choose(own, none)
            for key, own in pairs
        )
        return [best, first.minimum(second)]

    summary = "first_largest" if x.is_float else ""
    return body.reduce([x, label], [_limits(x.dtype)[0], none], combine, summary)[1]


def index_type(size: Size) -> torch.dtype:
    return torch.int32 if is_known(size < 1 << 31) else torch.int64


class _Rows(Body):
    """Visits `x`. No dims, or an empty list, means all."""

    def __init__(self, x: Value, dims: Dims, *, none_if_empty: bool = False) -> None:
        listed = [dims] if isinstance(dims, int) else dims
        if listed is None or not (listed or none_if_empty):
            listed = range(x.rank)
        over = sorted({wrap_dim(dim, x.rank) for dim in listed}) if x.rank else []
        super().__init__(x.shape, over)
        self.sizes = tuple(x.shape[dim] for dim in over)
        self.place = flatten_index([self.index[dim] for dim in over], self.sizes)
        self.x = self.load(x, self.index)

    def give(self, element: Element, result: torch.Tensor) -> Value:
        return reshape(self.store(element.to(result.dtype)), tuple(result.shape))

    def require_elements(self) -> None:
        if not all(guard_or_false(size > 0) for size in self.sizes):
            raise UnsupportedError("a row may be empty, which torch refuses")


@rule("sum", "prims.sum")
def _sum(op: Op, x: Value, dims: Dims = None, keep: bool = False, **_: Any) -> Value:
    rows = _Rows(x, dims, none_if_empty=op.is_prim)
    return rows.give(total(rows, rows.x.to(op.dtype)), op.result)


@rule("prod", "prims.prod")
def _prod(op: Op, x: Value, dims: Dims = None, keep: bool = False, **_: Any) -> Value:
    rows = _Rows(x, dims, none_if_empty=op.is_prim)
    return rows.give(fold(rows, rows.x.to(op.dtype), 1, operator.mul), op.result)


@rule("mean")
def _mean(op: Op, x: Value, dims: Dims = None, keep: bool = False, **_: Any) -> Value:
    rows = _Rows(x, dims)
    element = rows.x.to(working_type(op.dtype))
    return rows.give(total(rows, element) / count(rows.sizes), op.result)


@rule("amax", "max.default", "prims.amax")
def _amax(op: Op, x: Value, dims: Dims = None, keep: bool = False, **_: Any) -> Value:
    rows = _Rows(x, dims, none_if_empty=op.is_prim)
    rows.require_elements()
    return rows.give(largest(rows, rows.x), op.result)


@rule("amin", "min.default", "prims.amin")
def _amin(op: Op, x: Value, dims: Dims = None, keep: bool = False, **_: Any) -> Value:
    rows = _Rows(x, dims, none_if_empty=op.is_prim)
    rows.require_elements()
    return rows.give(_smallest(rows, rows.x), op.result)


@rule("_softmax")
def _softmax(op: Op, x: Value, dim: int, to_float: bool) -> Value:
    rows = _Rows(x, dim)
    element = rows.x.widen()
    power = (element - largest(rows, element)).math("exp")
    # The sum is at least 1, so its reciprocal loses nothing to overflow.
    share = power * (1 / total(rows, power))
    return rows.store(share.to(op.dtype), per_point=True)


@rule("any")
def _any(op: Op, x: Value, dims: Dims = None, keep: bool = False) -> Value:
    rows = _Rows(x, dims, none_if_empty=True)
    return rows.give(fold(rows, rows.x.to(torch.bool), 0, operator.or_), op.result)


@rule("all")
def _all(op: Op, x: Value, dims: Dims = None, keep: bool = False) -> Value:
    rows = _Rows(x, dims, none_if_empty=True)
    return rows.give(fold(rows, rows.x.to(torch.bool), 1, operator.and_), op.result)


def _locate(x: Value, dim: Dims, result: torch.Tensor, *, smallest: bool) -> Value:
    rows = _Rows(x, dim)
    rows.require_elements()
    element = widen(rows.x)
    if smallest:
        element = -element if element.is_float else ~element
    label = rows.position(rows.place).to(index_type(count(rows.sizes)))
    return rows.give(find_first_largest(rows, element, label), result)


@rule("argmax")
def _argmax(op: Op, x: Value, dim: Dims = None, keep: bool = False) -> Value:
    return _locate(x, dim, op.result, smallest=False)


@rule("argmin")
def _argmin(op: Op, x: Value, dim: Dims = None, keep: bool = False) -> Value:
    return _locate(x, dim, op.result, smallest=True)


@rule("max.dim")
def _max(op: Op, x: Value, dim: int, keep: bool = False) -> list[Value]:
    values = _amax(op._replace(result=op.result[0]), x, dim)
    return [values, _locate(x, dim, op.result[1], smallest=False)]


@rule("min.dim")
def _min(op: Op, x: Value, dim: int, keep: bool = False) -> list[Value]:
    values = _amin(op._replace(result=op.result[0]), x, dim)
    return [values, _locate(x, dim, op.result[1], smallest=True)]


@rule("var.correction")
def _var(
    op: Op,
    x: Value,
    dims: Dims = None,
    *,
    correction: Any = None,
    keepdim: bool = False,
) -> Value:
    rows = _Rows(x, dims, none_if_empty=op.is_prim)
    element, size = rows.x.widen(), count(rows.sizes)
    # Two passes, since a sum of squares would cancel.
    deviation = element - total(rows, element) / size
    freedom = torch.sym_max(size - (1 if correction is None else correction), 0)
    return rows.give(total(rows, deviation * deviation) / freedom, op.result)


@rule("prims.var")
def _prim_var(op: Op, x: Value, dims: Dims, correction: Any = 1, **_: Any) -> Value:
    return _var(op, x, dims, correction=correction)


@rule("var_mean.correction")
def _var_mean(op: Op, x: Value, dims: Dims = None, **options: Any) -> list[Value]:
    variance, mean = (op._replace(result=each) for each in op.result)
    return [_var(variance, x, dims, **options), _mean(mean, x, dims)]
