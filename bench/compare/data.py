"""Makes random torch tensors in a problem's physical layouts."""

import torch

from .problem import INTEGER_RANGES, Problem, Tensor

# torch cannot compute on 4-bit types, so two elements share a byte.
STORAGE_TYPES = {
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f8_e5m2": torch.float8_e5m2,
    "f8_e4m3": torch.float8_e4m3fn,
    "s32": torch.int32,
    "s8": torch.int8,
    "u8": torch.uint8,
    "s4": torch.uint8,
    "u4": torch.uint8,
}


def make_tensor(tensor: Tensor, device: str) -> torch.Tensor:
    dtype = STORAGE_TYPES[tensor.type]
    if tensor.is_packed():
        return torch.randint(256, (tensor.count_bytes(),), dtype=dtype, device=device)
    shape = tensor.layout.physical_shape(tensor.dims)
    if tensor.type not in INTEGER_RANGES:
        bounds = (0.5, 2) if tensor.role == "scale" else (-4, 4)
        return torch.empty(shape, device=device).uniform_(*bounds).to(dtype)
    low, high = INTEGER_RANGES[tensor.type]
    limit = 8 if tensor.role == "zero point" else 2**16
    low, high = max(low, -limit), min(high, limit)
    return torch.randint(low, high + 1, shape, dtype=dtype, device=device)


def make_inputs(problem: Problem, device: str) -> list[torch.Tensor]:
    return [make_tensor(tensor, device) for tensor in problem.inputs]
