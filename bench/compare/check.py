"""Checks the peer's results by gathering elements through tables of offsets.

It shares only the elementwise functions with the formula, and runs them eagerly.
"""

import math

import torch

from .arithmetic import evaluate
from .data import STORAGE_TYPES
from .layout import Dims, offset_tables, row_major
from .problem import INTEGER_RANGES, Compensation, Problem, Tensor

CHUNK_ELEMENTS = 2**24
# Room for f32 arithmetic that Inductor contracts or approximates.
ARITHMETIC_ERROR = 2e-5

Indices = list[torch.Tensor]


class WrongValueError(Exception):
    pass


def require(condition: bool, what: str) -> None:
    if not condition:
        raise WrongValueError(what)


class Addresses:
    """Maps dst's logical indices to offsets in a tensor."""

    def __init__(self, tensor: Tensor, dst_dims: Dims, device: torch.device) -> None:
        tables = offset_tables(tensor.layout, tensor.dims)
        self.tables = [
            torch.tensor(table, device=device).repeat_interleave(extent // len(table))
            for table, extent in zip(tables, dst_dims, strict=True)
        ]

    def locate(self, indices: Indices) -> torch.Tensor:
        parts = [table[i] for table, i in zip(self.tables, indices, strict=True)]
        return sum(parts[1:], parts[0])


def gather(data: torch.Tensor, tensor: Tensor, offsets: torch.Tensor) -> torch.Tensor:
    """Returns f64, which holds every type exactly."""
    flat = data.view(-1)
    if not tensor.is_packed():
        # Not every device can index fp8.
        words = flat.view(torch.uint8) if flat.element_size() == 1 else flat
        return words[offsets].view(flat.dtype).double()
    pairs = flat[offsets // 2].double()
    nibbles = torch.where(offsets % 2 == 0, pairs % 16, pairs // 16)
    high = INTEGER_RANGES[tensor.type][1]
    return torch.where(nibbles > high, nibbles - 16, nibbles)


def unravel(positions: torch.Tensor, dims: Dims) -> Indices:
    return [
        positions // math.prod(dims[dim + 1 :]) % extent
        for dim, extent in enumerate(dims)
    ]


def find_source_indices(problem: Problem, indices: Indices) -> Indices:
    if problem.shuffle is None:
        return indices
    axis, size = problem.shuffle.axis, problem.shuffle.group_size
    count = problem.dst.dims[axis] // size
    shuffled = indices[axis] % count * size + indices[axis] // count
    return [*indices[:axis], shuffled, *indices[axis + 1 :]]


def find_wrong(actual: torch.Tensor, exact: torch.Tensor, dst: Tensor) -> torch.Tensor:
    """Allows one rounding. Float overflow and NaN are the device's affair."""
    if dst.type in INTEGER_RANGES:
        exact = exact.clamp(*INTEGER_RANGES[dst.type])
        is_defined = ~exact.isnan()
        spacing = torch.ones_like(exact)
    else:
        limits = torch.finfo(STORAGE_TYPES[dst.type])
        is_defined = exact.abs() <= limits.max
        spacing = exact.abs().clamp(min=limits.smallest_normal) * limits.eps
    tolerance = spacing / 2 + ARITHMETIC_ERROR * (1 + exact.abs())
    return is_defined & ~((actual - exact).abs() <= tolerance)


class Totals:
    """Adds up what a compensation should hold."""

    def __init__(self, entry: Compensation, dst: Tensor, device: torch.device) -> None:
        dims = entry.get_dims(dst)
        self.factor = entry.factor
        self.sums = torch.zeros(math.prod(dims), dtype=torch.float64, device=device)
        tensor = Tensor(entry.type, dims, row_major(len(dims)))
        self.addresses = Addresses(tensor, dst.layout.pad(dst.dims), device)

    def add(self, indices: Indices, stored: torch.Tensor) -> None:
        self.sums.index_add_(0, self.addresses.locate(indices), stored * self.factor)


def count_nonzero(data: torch.Tensor, tensor: Tensor) -> int:
    if tensor.is_packed():
        return int((data % 16).count_nonzero() + (data // 16).count_nonzero())
    chunks = data.view(-1).split(CHUNK_ELEMENTS)
    return sum(int(chunk.float().count_nonzero()) for chunk in chunks)


def check(
    problem: Problem, inputs: list[torch.Tensor], outputs: list[torch.Tensor]
) -> None:
    dst, result, device = problem.dst, outputs[0], outputs[0].device
    require(all(each.is_contiguous() for each in outputs), "a result is strided")
    require(result.nbytes == dst.count_bytes(), "dst has the wrong size")
    sources = [Addresses(tensor, dst.dims, device) for tensor in problem.inputs]
    target = Addresses(dst, dst.dims, device)
    totals = [Totals(entry, dst, device) for entry in problem.compensations]
    volume, nonzero = math.prod(dst.dims), 0
    for start in range(0, volume, CHUNK_ELEMENTS):
        end = min(start + CHUNK_ELEMENTS, volume)
        indices = unravel(torch.arange(start, end, device=device), dst.dims)
        read_at = find_source_indices(problem, indices)
        values = [
            gather(data, tensor, source.locate(read_at))
            for data, tensor, source in zip(
                inputs, problem.inputs, sources, strict=True
            )
        ]
        actual = gather(result, dst, target.locate(indices))
        if problem.is_move():
            wrong = actual != values[0]
        else:
            wrong = find_wrong(actual, evaluate(problem.value, values).double(), dst)
        require(not wrong.any(), f"element {start + int(wrong.int().argmax())} differs")
        nonzero += int(actual.count_nonzero())
        for total in totals:
            total.add(indices, actual)
    require(count_nonzero(result, dst) == nonzero, "padding is not zero")
    for total, sums in zip(totals, outputs[1:], strict=True):
        require(torch.equal(total.sums, sums.view(-1).double()), "compensation differs")
