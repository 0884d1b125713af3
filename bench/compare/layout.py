"""Reads benchdnn's tags, and says where a layout puts each element."""

import math
import re
from dataclasses import dataclass

Dims = tuple[int, ...]

ALPHABET = "abcdefghijkl"
# The letters of each family of aliases, in logical order.
ALIAS_FAMILIES = (
    *("nc", "ncw", "nchw", "ncdhw", "oi", "oiw", "oihw", "oidhw", "goiw"),
    *("goihw", "goidhw", "tn", "tnc", "ldnc", "ldio", "ldgo", "ldigo"),
)


@dataclass(frozen=True)
class Layout:
    """The outer dims and then the blocks, as (size, dim), both slowest first."""

    order: Dims
    blocks: tuple[tuple[int, int], ...] = ()

    def block_size(self, dim: int) -> int:
        return math.prod(size for size, blocked in self.blocks if blocked == dim)

    def pad(self, dims: Dims) -> Dims:
        return tuple(
            extent + -extent % self.block_size(dim) for dim, extent in enumerate(dims)
        )

    def physical_shape(self, dims: Dims) -> Dims:
        padded = self.pad(dims)
        outer = [padded[dim] // self.block_size(dim) for dim in self.order]
        return (*outer, *(size for size, _ in self.blocks))

    def axes_by_dim(self) -> Dims:
        """The physical axes, in the order in which they merge into logical dims."""
        owners = [*self.order, *(dim for _, dim in self.blocks)]
        return tuple(sorted(range(len(owners)), key=lambda axis: owners[axis]))


def row_major(rank: int) -> Layout:
    return Layout(tuple(range(rank)))


def expand_meta_tag(outer: str, rank: int) -> str:
    """Replaces `x` by the dims that it stands for, and drops those past `rank`."""
    if outer == "x":
        return "a"
    first = max(2, *(ALPHABET.find(letter) + 1 for letter in outer))
    expanded = outer.replace("x", ALPHABET[first:])
    return "".join(letter for letter in expanded if letter in ALPHABET[:rank])


def parse_tag(tag: str, rank: int) -> Layout:
    """Takes a tag that gpuprim-bench has accepted for this rank."""
    outer = re.split(r"\d", tag)[0].lower()
    if "x" in outer:
        outer = expand_meta_tag(outer, rank)
    families = (ALPHABET[:rank], *ALIAS_FAMILIES)
    logical = next(name for name in families if sorted(name) == sorted(outer))
    return Layout(
        tuple(logical.index(letter) for letter in outer),
        tuple(
            (int(size), logical.index(letter))
            for size, letter in re.findall(r"(\d+)([a-z])", tag)
            if letter in logical
        ),
    )


def offset_tables(layout: Layout, dims: Dims) -> list[list[int]]:
    """For each dim, what each index adds to an element's offset.

    This follows oneDNN's definition, and not the reshapes that it helps to check.
    """
    tables = [[0] * extent for extent in dims]
    consumed = [1] * len(dims)
    step = 1
    for size, dim in reversed(layout.blocks):
        for index in range(dims[dim]):
            tables[dim][index] += index // consumed[dim] % size * step
        consumed[dim] *= size
        step *= size
    for dim in reversed(layout.order):
        for index in range(dims[dim]):
            tables[dim][index] += index // consumed[dim] * step
        step *= -(-dims[dim] // consumed[dim])
    return tables
