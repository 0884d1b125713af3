"""A problem as its tensors and an expression over their elements."""

import math
from dataclasses import dataclass
from typing import Literal

from .layout import Dims, Layout

BIT_WIDTHS = {
    "f32": 32,
    "f16": 16,
    "bf16": 16,
    "f8_e5m2": 8,
    "f8_e4m3": 8,
    "s32": 32,
    "s8": 8,
    "u8": 8,
    "s4": 4,
    "u4": 4,
}
INTEGER_RANGES = {
    "s32": (-(2**31), 2**31 - 1),
    "s8": (-128, 127),
    "u8": (0, 255),
    "s4": (-8, 7),
    "u4": (0, 15),
}

Role = Literal["data", "scale", "zero point"]


class UnsupportedError(Exception):
    """The peer has no formula for a valid problem."""


@dataclass(frozen=True)
class Tensor:
    """A dim smaller than dst's repeats each element: a broadcast or a group."""

    type: str
    dims: Dims
    layout: Layout
    role: Role = "data"

    def __post_init__(self) -> None:
        if self.type not in BIT_WIDTHS:
            raise UnsupportedError(f"the type {self.type}")
        if self.is_packed() and self.count_elements() % 2:
            raise UnsupportedError("an odd number of 4-bit elements")

    def is_packed(self) -> bool:
        return BIT_WIDTHS[self.type] == 4

    def count_elements(self) -> int:
        return math.prod(self.layout.pad(self.dims))

    def count_bytes(self) -> int:
        return self.count_elements() * BIT_WIDTHS[self.type] // 8


@dataclass(frozen=True)
class Load:
    input: int


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple["Expression", ...]


Expression = Load | Call | float


@dataclass(frozen=True)
class Shuffle:
    """A forward shuffle of the only input."""

    axis: int
    group_size: int


@dataclass(frozen=True)
class Compensation:
    """`factor` times the sum of the stored values over the dims not in `mask`."""

    mask: int
    factor: int
    type: str

    def get_dims(self, dst: Tensor) -> Dims:
        return apply_mask(dst.layout.pad(dst.dims), self.mask)


@dataclass(frozen=True)
class Problem:
    inputs: tuple[Tensor, ...]
    value: Expression
    dst: Tensor
    shuffle: Shuffle | None
    compensations: tuple[Compensation, ...]

    def is_move(self) -> bool:
        return isinstance(self.value, Load) and self.inputs[0].type == self.dst.type

    def count_useful_bytes(self) -> int:
        sums = sum(math.prod(entry.get_dims(self.dst)) for entry in self.compensations)
        return 4 * sums + sum(each.count_bytes() for each in (*self.inputs, self.dst))


def apply_mask(dims: Dims, mask: int) -> Dims:
    return tuple(extent if mask >> dim & 1 else 1 for dim, extent in enumerate(dims))
