"""Element types, layouts and tensor types, and how MLIR spells them."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

Shape = tuple[int, ...]

# By the names that NumPy, ml_dtypes and torch share.
_MLIR_NAMES = {
    "float64": "f64",
    "float32": "f32",
    "float16": "f16",
    "bfloat16": "bf16",
    "float8_e5m2": "f8E5M2",
    "float8_e4m3fn": "f8E4M3FN",
    "float8_e8m0fnu": "f8E8M0FNU",
    "float4_e2m1fn": "f4E2M1FN",
    "bool": "i1",
    **{f"int{bits}": f"i{bits}" for bits in (4, 8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (4, 8, 16, 32, 64)},
}
_PYTHON_NAMES = {mlir: name for name, mlir in _MLIR_NAMES.items()}
_BITS = {
    name: 8 if name == "bool" else int(re.findall(r"\d+", name)[0])
    for name in _MLIR_NAMES
}

LETTERS = "abcdefghijkl"


def dtype_name(dtype: Any) -> str:
    """Takes a name, or a NumPy or torch type."""
    if isinstance(dtype, type):
        dtype = np.dtype(dtype)
    name = str(dtype).removeprefix("torch.")
    if name not in _MLIR_NAMES:
        raise TypeError(f"{name} is not one of the types {', '.join(_MLIR_NAMES)}")
    return name


def from_mlir(element: str) -> str:
    return _PYTHON_NAMES[element]


def to_mlir(dtype: str) -> str:
    return _MLIR_NAMES[dtype]


def bits_of(dtype: str) -> int:
    return _BITS[dtype]


def check_layout(layout: str | None) -> str:
    """The compiler checks the meaning; this keeps the text inside its attribute."""
    if not re.fullmatch(r"[\w ,=:\[\]]*", layout or "", re.ASCII):
        raise ValueError(f"{layout!r} is not a layout such as 'nChw16c'")
    return layout or ""


def dense_strides(shape: Shape, order: Sequence[int] = ()) -> Shape:
    """`order` lists the dims, slowest first. By default they are row-major."""
    dims = range(len(shape))
    order = order or dims
    sizes = [shape[dim] for dim in order]
    return tuple(math.prod(sizes[order.index(dim) + 1 :]) for dim in dims)


class TensorType(NamedTuple):
    shape: Shape
    dtype: str
    layout: str = ""

    def __str__(self) -> str:
        dims = "".join(f"{'?' if size < 0 else size}x" for size in self.shape)
        encoding = f", #gpuprim.layout<{self.layout}>" if self.layout else ""
        return f"tensor<{dims}{to_mlir(self.dtype)}{encoding}>"
