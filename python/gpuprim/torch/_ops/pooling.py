"""Reductions over a window that slides along the last dims."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch

from .._body import Body, Index
from .._elements import Element
from .._errors import UnsupportedError
from .._sizes import Shape, Size, count, is_empty, is_known
from .._values import Value
from .operands import flatten_index
from .reductions import find_first_largest, index_type, largest, total, widen
from .registry import Op, rule


def _per_dim(sizes: Any, rank: int) -> list[Size]:
    listed = list(sizes) if isinstance(sizes, Sequence) else [sizes]
    return listed * (rank // len(listed))


class _Windows(Body):
    """Has a point for each element of each result's window."""

    def __init__(self, x: Value, shape: Shape, window: Sequence[Size]) -> None:
        if is_empty(x.shape[-len(window) :]):
            raise UnsupportedError("its input is empty")
        super().__init__((*shape, *window), range(len(shape), len(shape) + len(window)))
        self.x = x
        self.sizes = x.shape[-len(window) :]
        self.results = self.index[len(shape) - len(window) : len(shape)]
        self.offsets = self.index[len(shape) :]
        # The place in the input, and the constraints that keep it in the window.
        self.place: list[Index] = []
        self.inside: list[Index] = []

    def read(self, like_x: Value | None = None) -> Element:
        batch = self.index[: self.x.rank - len(self.place)]
        return widen(self.load(like_x or self.x, [*batch, *self.place], self.inside))

    def mask(self, element: Element, otherwise: float) -> Element:
        return self.holds(self.inside).choose(element, otherwise)


def _slide(
    rank: int,
    x: Value,
    shape: Shape,
    window: Any,
    stride: Any = (),
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
) -> _Windows:
    body = _Windows(x, shape, _per_dim(window, rank))
    terms = [_per_dim(each, rank) for each in (stride or window, padding, dilation)]
    dims = zip(body.results, body.offsets, body.sizes, *terms, strict=True)
    for result, offset, size, step, before, gap in dims:
        body.place.append(result * step + offset * gap - before)
        if ceil_mode or not is_known(before == 0):
            body.inside += body.place[-1].within(size)
    return body


def _adapt(rank: int, x: Value, shape: Shape, sizes: Any = None) -> _Windows:
    dims = list(zip(x.shape[-rank:], shape[-rank:], strict=True))
    if is_empty(shape[-rank:]):
        raise UnsupportedError("its result is empty")
    are_even = [is_known(size % parts == 0) for size, parts in dims]
    window = [
        size // parts if is_even else torch.sym_min(size // parts + 2, size)
        for (size, parts), is_even in zip(dims, are_even, strict=True)
    ]
    body = _Windows(x, shape, window)
    for dim, (size, parts) in enumerate(dims):
        result, offset = body.results[dim], body.offsets[dim]
        if are_even[dim]:
            body.place.append(result * window[dim] + offset)
            continue
        body.place.append(result * size // parts + offset)
        last = ((result + 1) * size - 1) // parts
        body.inside += [*body.place[-1].within(size), last - body.place[-1]]
    return body


def _lowest(dtype: torch.dtype) -> float:
    return -math.inf if dtype.is_floating_point else torch.iinfo(dtype).min


def _max_pool(make: Any, rank: int, op: Op, x: Value, *window: Any) -> list[Value]:
    shape = tuple(op.result[0].shape)
    body = make(rank, x, shape, *window)
    element = body.read()
    values = body.store(largest(body, body.mask(element, _lowest(x.dtype))).to(x.dtype))

    body = make(rank, x, shape, *window)
    element, label_type = body.read(), index_type(count(body.sizes))
    label = body.position(flatten_index(body.place, body.sizes)).to(label_type)
    # Eager mode gives the first largest element, or else the last NaN.
    label = body.mask(
        element.is_nan().choose(~label, label), torch.iinfo(label_type).max
    )
    order = widen(element)
    found = find_first_largest(body, body.mask(order, _lowest(order.dtype)), label)
    return [values, body.store((found < 0).choose(~found, found).to(torch.int64))]


def _adaptive_average(rank: int, op: Op, x: Value, sizes: Any) -> Value:
    body = _adapt(rank, x, op.shape)
    summed = total(body, body.mask(body.read(), 0))
    for result, size, parts in zip(
        body.results, body.sizes, op.shape[-rank:], strict=True
    ):
        length = ((result + 1) * size - 1) // parts - result * size // parts + 1
        summed = summed / body.position(length)
    return body.store(summed.to(x.dtype))


def _average(
    rank: int,
    op: Op,
    x: Value,
    window: Any,
    stride: Any = (),
    padding: Any = 0,
    ceil_mode: bool = False,
    counts_padding: bool = True,
    divisor: Any = None,
) -> Value:
    body = _slide(rank, x, op.shape, window, stride, padding, 1, ceil_mode)
    summed = total(body, body.mask(body.read(), 0))
    if divisor is None:
        terms = [_per_dim(each, rank) for each in (window, stride or window, padding)]
        divisor = _count_window(
            body, body.results, body.sizes, terms, ceil_mode, counts_padding
        )
    return body.store((summed / divisor).to(x.dtype))


def _count_window(
    body: Body,
    results: Sequence[Index],
    sizes: Shape,
    terms: list[list[Size]],
    ceil_mode: bool,
    counts_padding: bool,
) -> Any:
    """What an average divides by. `terms` are the window, stride and padding."""
    if not ceil_mode and (counts_padding or all(is_known(p == 0) for p in terms[2])):
        return count(terms[0])
    counted = body.element(1, torch.int64)
    for result, size, length, step, before in zip(results, sizes, *terms, strict=True):
        margin = before if counts_padding else 0
        first = body.position(result * step - before)
        counted *= (first + length).minimum(size + margin) - first.maximum(-margin)
    return counted.maximum(1)


def _cover(gradient: Value, shape: Shape, terms: list[list[Size]]) -> _Windows:
    """Visits the results whose windows hold each element of the pooling's input."""
    reach = [
        (length + step - 1) // step for length, step, _ in zip(*terms, strict=True)
    ]
    body = _Windows(gradient, shape, reach)
    dims = zip(body.results, body.offsets, body.sizes, *terms, strict=True)
    for at, back, size, length, step, before in dims:
        body.place.append((at + before) // step - back)
        offset = (at + before) % step + back * step
        body.inside += [*body.place[-1].within(size), -offset + length - 1]
    return body


def _average_backward(
    rank: int,
    op: Op,
    gradient: Value,
    x: Value,
    window: Any,
    stride: Any,
    padding: Any,
    ceil_mode: bool,
    counts_padding: bool,
    divisor: Any,
) -> Value:
    terms = [_per_dim(each, rank) for each in (window, stride or window, padding)]
    body = _cover(gradient, op.shape, terms)
    if divisor is None:
        sizes = op.shape[-rank:]
        divisor = _count_window(
            body, body.place, sizes, terms, ceil_mode, counts_padding
        )
    return body.store(total(body, body.mask(body.read() / divisor, 0)).to(op.dtype))


def _max_pool_backward(
    rank: int,
    op: Op,
    gradient: Value,
    x: Value,
    window: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    ceil_mode: bool,
    indices: Value,
) -> Value:
    gaps = zip(_per_dim(window, rank), _per_dim(dilation, rank), strict=True)
    spans = [(length - 1) * gap + 1 for length, gap in gaps]
    terms = [spans, _per_dim(stride or window, rank), _per_dim(padding, rank)]
    body = _cover(gradient, op.shape, terms)
    here = body.position(flatten_index(body.results, op.shape[-rank:]))
    share = body.read(indices).equals(here).choose(body.read(), 0)
    return body.store(total(body, body.mask(share, 0)).to(op.dtype))


for _rank in (2, 3):
    rule(f"max_pool{_rank}d_with_indices")(functools.partial(_max_pool, _slide, _rank))
    rule(f"adaptive_max_pool{_rank}d")(functools.partial(_max_pool, _adapt, _rank))
    rule(f"max_pool{_rank}d_with_indices_backward")(
        functools.partial(_max_pool_backward, _rank)
    )
    rule(f"avg_pool{_rank}d_backward")(functools.partial(_average_backward, _rank))
    rule(f"avg_pool{_rank}d")(functools.partial(_average, _rank))
    rule(f"_adaptive_avg_pool{_rank}d")(functools.partial(_adaptive_average, _rank))
