"""Writes a problem as a torch user would: views, a pad and f32 arithmetic."""

import torch
from torch.nn import functional

from .arithmetic import evaluate
from .data import STORAGE_TYPES
from .layout import Dims
from .problem import INTEGER_RANGES, Compensation, Problem, Shuffle, Tensor

# The largest f32 that converts to s32 without overflow.
MAX_CONVERTIBLE = 2**31 - 128


def unpack(data: torch.Tensor, is_signed: bool) -> torch.Tensor:
    """Shifts by a broadcast index, since stacking the halves needs masked loads."""
    shifts = 4 * torch.arange(2, dtype=torch.int32, device=data.device)
    nibbles = (data.int().unsqueeze(-1) >> shifts) & 15
    return (nibbles ^ 8) - 8 if is_signed else nibbles


def pack(data: torch.Tensor) -> torch.Tensor:
    pairs = data.reshape(-1, 2).int() & 15
    return (pairs[:, 0] | pairs[:, 1] << 4).to(torch.uint8)


def to_logical(data: torch.Tensor, tensor: Tensor, dst_dims: Dims) -> torch.Tensor:
    """The result broadcasts to `dst_dims`."""
    layout = tensor.layout
    if tensor.is_packed():
        data = unpack(data, tensor.type == "s4").view(
            layout.physical_shape(tensor.dims)
        )
    data = data.permute(layout.axes_by_dim()).reshape(layout.pad(tensor.dims))
    for dim, extent in enumerate(tensor.dims):
        data = data.narrow(dim, 0, extent)
        if 1 < extent < dst_dims[dim]:
            data = data.repeat_interleave(dst_dims[dim] // extent, dim)
    return data


def shuffle(data: torch.Tensor, how: Shuffle) -> torch.Tensor:
    groups = data.unflatten(how.axis, (-1, how.group_size))
    return groups.transpose(how.axis, how.axis + 1).flatten(how.axis, how.axis + 1)


def pad(data: torch.Tensor, tensor: Tensor) -> torch.Tensor:
    widths: list[int] = []
    for extent, padded in zip(tensor.dims, tensor.layout.pad(tensor.dims), strict=True):
        widths = [0, padded - extent, *widths]
    return functional.pad(data, widths) if any(widths) else data


def convert(data: torch.Tensor, tensor: Tensor) -> torch.Tensor:
    if tensor.type in INTEGER_RANGES:
        low, high = INTEGER_RANGES[tensor.type]
        data = data.round().clamp(low, min(high, MAX_CONVERTIBLE))
    return data.to(torch.int32 if tensor.is_packed() else STORAGE_TYPES[tensor.type])


def to_physical(padded: torch.Tensor, tensor: Tensor) -> torch.Tensor:
    shape = tensor.layout.physical_shape(tensor.dims)
    axes = tensor.layout.axes_by_dim()
    split = padded.reshape([shape[axis] for axis in axes])
    data = split.permute([axes.index(axis) for axis in range(len(axes))])
    if tensor.is_packed():
        return pack(data)
    # `contiguous` would return the source itself for a plain copy.
    return data.clone(memory_format=torch.contiguous_format)


def compensate(stored: torch.Tensor, entry: Compensation) -> torch.Tensor:
    reduced = [dim for dim in range(stored.dim()) if not entry.mask >> dim & 1]
    sums = stored.sum(reduced, dtype=torch.int32) if reduced else stored.int()
    return (sums * entry.factor).to(STORAGE_TYPES[entry.type]).contiguous()


def compute(problem: Problem, inputs: list[torch.Tensor]) -> list[torch.Tensor]:
    """Returns dst and then its compensations."""
    dst = problem.dst
    logical = [
        to_logical(data, tensor, dst.dims)
        for data, tensor in zip(inputs, problem.inputs, strict=True)
    ]
    if problem.shuffle is not None:
        logical = [shuffle(logical[0], problem.shuffle)]
    if problem.is_move():
        stored = pad(logical[0], dst)
    else:
        stored = convert(pad(evaluate(problem.value, logical), dst), dst)
    sums = [compensate(stored, entry) for entry in problem.compensations]
    return [to_physical(stored, dst), *sums]
