"""Where arrays live: each library's way to show its memory and to allocate."""

import functools
import importlib
import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from ._dlpack import read_capsule
from ._types import Shape, dtype_name

# What the compiler takes a pointer to be a multiple of, unless it is told.
ALIGNMENT = 64

# NumPy is slow to name a type.
_name_of_scalar_type = functools.cache(dtype_name)


class Elements(NamedTuple):
    """A strided array's memory."""

    address: int
    shape: Shape
    strides: Shape
    dtype: str
    writable: bool
    # Keeps the memory alive.
    owner: object


class Place(Protocol):
    @property
    def device(self) -> str | None:
        """gpuprim's name for the device whose memory it is; None for the host's."""

    def read(self, array: Any) -> Elements: ...

    def empty(self, shape: Shape, dtype: str) -> Any: ...

    def permute(self, array: Any, axes: Shape) -> Any: ...

    def mark_written(self, array: Any) -> None:
        """Tells the library that a kernel changes `array`."""

    def stream(self) -> int:
        """The queue on which the library orders its own work on `device`."""


@dataclass(frozen=True)
class NumPyPlace:
    device = None

    def read(self, array: Any) -> Elements:
        if isinstance(array, np.ma.MaskedArray):
            raise TypeError("a masked array's mask would be lost; pass its .filled()")
        if not isinstance(array, np.ndarray):
            array = np.from_dlpack(array)
        writable = array.flags.writeable
        dtype = _name_of_scalar_type(array.dtype.type)
        size = array.itemsize
        if not array.dtype.isnative or any(step % size for step in array.strides):
            array = array.astype(array.dtype.newbyteorder("="))
            writable = False
        strides = tuple(step // size for step in array.strides)
        return Elements(array.ctypes.data, array.shape, strides, dtype, writable, array)

    def empty(self, shape: Shape, dtype: str) -> Any:
        if dtype not in np.sctypeDict:
            importlib.import_module("ml_dtypes")
        size = math.prod(shape) * np.dtype(dtype).itemsize
        memory = np.empty(size + ALIGNMENT, np.uint8)
        start = -memory.ctypes.data % ALIGNMENT
        return memory[start : start + size].view(dtype).reshape(shape)

    def permute(self, array: Any, axes: Shape) -> Any:
        return array.transpose(axes)

    def mark_written(self, array: Any) -> None:
        pass

    def stream(self) -> int:
        return 0


@dataclass(frozen=True)
class TorchPlace:
    torch: Any
    torch_device: Any

    def __post_init__(self) -> None:
        if self.torch_device.type not in ("cpu", "cuda"):
            raise TypeError(
                f"a torch tensor must be on the CPU or CUDA, not {self.torch_device}"
            )

    @property
    def device(self) -> str | None:
        return str(self.torch_device) if self.torch_device.type == "cuda" else None

    def read(self, array: Any) -> Elements:
        if array.requires_grad and self.torch.is_grad_enabled():
            raise TypeError(
                "gpuprim computes no gradients; use .detach() or torch.no_grad()"
            )
        dtype = dtype_name(array.dtype)
        # DLPack cannot say that a tensor is lazily negated.
        plain = array.resolve_neg()
        capsule = self.torch.utils.dlpack.to_dlpack(plain)
        return Elements(*read_capsule(capsule), dtype, plain is array, capsule)

    def empty(self, shape: Shape, dtype: str) -> Any:
        element = getattr(self.torch, dtype)
        return self.torch.empty(shape, dtype=element, device=self.torch_device)

    def permute(self, array: Any, axes: Shape) -> Any:
        return array.permute(axes)

    def mark_written(self, array: Any) -> None:
        # Otherwise a backward pass would take the new values for those it saved.
        self.torch.autograd.graph.increment_version(array)

    def stream(self) -> int:
        return int(self.torch.cuda.current_stream(self.torch_device).cuda_stream)
