"""Element types, layouts and tensor types, and how MLIR spells them."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

Shape = tuple[int, ...]

# By the names that NumPy, ml_dtypes and torch share.
_PRIMITIVE_TYPES = {
    "float64": "f64",
    "float32": "f32",
    "float16": "f16",
    "bfloat16": "bf16",
    "float8_e5m2": "f8E5M2",
    "float8_e4m3fn": "f8E4M3FN",
    "float8_e8m0fnu": "f8E8M0FNU",
    "float4_e2m1fn": "f4E2M1FN",
    "int32": "i32",
    "int8": "i8",
    "uint8": "ui8",
    "int4": "i4",
    "uint4": "ui4",
}
# Compiled MLIR and a `Packed`'s data may also have these.
_MLIR_NAMES = _PRIMITIVE_TYPES | {
    "bool": "i1",
    "int16": "i16",
    "int64": "i64",
    "uint16": "ui16",
    "uint32": "ui32",
    "uint64": "ui64",
}
_PYTHON_NAMES = {mlir: name for name, mlir in _MLIR_NAMES.items()}
_BITS = {
    name: 8 if name == "bool" else int(re.findall(r"\d+", name)[0])
    for name in _MLIR_NAMES
}

LETTERS = "abcdefghijkl"


def _refuse_type(name: str) -> NoReturn:
    raise TypeError(f"the primitives take {', '.join(_PRIMITIVE_TYPES)}, not {name}")


def check_primitive_type(name: str) -> None:
    if name not in _PRIMITIVE_TYPES:
        _refuse_type(name)


def dtype_name(dtype: Any) -> str:
    """Takes a name, or a NumPy or torch type."""
    if isinstance(dtype, type):
        dtype = np.dtype(dtype)
    name = str(dtype).removeprefix("torch.")
    if name not in _MLIR_NAMES:
        _refuse_type(name)
    return name


def from_mlir(element: str) -> str:
    return _PYTHON_NAMES[element]


def to_mlir(dtype: str) -> str:
    return _MLIR_NAMES[dtype]


def bits_of(dtype: str) -> int:
    return _BITS[dtype]


def check_layout(layout: str | None) -> str:
    """The compiler checks the meaning; this keeps the text inside its attribute."""
    if layout is None:
        return ""
    if not (isinstance(layout, str) and re.fullmatch(r"(?a)[\w ,=:\[\]]*", layout)):
        raise ValueError(f"{layout!r} is not a layout such as 'nChw16c'")
    return layout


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
