"""A tensor that no strided array can describe."""

import operator
from collections.abc import Sequence
from typing import Any

from ._types import check_layout, dtype_name


class Packed:
    """A tensor with blocks, gaps, compensation or 4-bit elements.

    `data` is a contiguous array or torch tensor of any type, which holds the
    bytes. `shape` is the logical shape, and `layout` is the text of a layout,
    such as "nChw16c". Without one, the tensor is row-major.
    """

    def __init__(
        self, data: Any, shape: Sequence[int], dtype: Any, layout: str | None = None
    ) -> None:
        self.data = data
        self.shape = tuple(map(operator.index, shape))
        self.dtype = dtype_name(dtype)
        self.layout = check_layout(layout)
        if any(size < 0 for size in self.shape):
            raise ValueError(f"the shape {self.shape} has a negative size")

    def __repr__(self) -> str:
        return (
            f"Packed(shape={self.shape}, dtype={self.dtype!r}, layout={self.layout!r})"
        )
