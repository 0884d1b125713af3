"""The chains as torch code. Results are contiguous, as gpuprim's are."""

import torch
from torch import Tensor
from torch.nn.functional import pad


def block_channels(x: Tensor, block: int) -> Tensor:
    padded = pad(x, (0, 0, 0, 0, 0, -x.shape[1] % block))
    return padded.unflatten(1, (-1, block)).permute(0, 1, 3, 4, 2).contiguous()


def concat_shuffle_split(lhs: Tensor, rhs: Tensor) -> list[Tensor]:
    groups = torch.cat([lhs, rhs], 1).unflatten(1, (2, -1))
    shuffled = groups.transpose(1, 2).flatten(1, 2)
    return [half.contiguous() for half in shuffled.chunk(2, 1)]


def qkv_bias_split(qkv: Tensor, bias: Tensor) -> list[Tensor]:
    parts = (qkv + bias).chunk(3, 2)
    return [part.unflatten(2, (-1, 64)).transpose(1, 2).contiguous() for part in parts]


def rotary_embedding(
    query: Tensor, key: Tensor, cos: Tensor, sin: Tensor
) -> list[Tensor]:
    def rotate(x: Tensor) -> Tensor:
        low, high = x.chunk(2, 3)
        return (x * cos + torch.cat([-high, low], 3) * sin).half()

    return [rotate(query.float()), rotate(key.float())]


def residual_quantize(x: Tensor, skip: Tensor, scale: Tensor) -> list[Tensor]:
    whole = ((x + skip).relu() * scale).round()
    return [block_channels(whole.clamp(-128, 127).to(torch.int8), 32)]


def normalize_image(image: Tensor, mean: Tensor, inverse: Tensor) -> list[Tensor]:
    wide = image.view(torch.uint8).permute(0, 3, 1, 2).float()
    return [block_channels(pad(((wide - mean) * inverse).half(), (3, 3, 3, 3)), 8)]


def pack_weights(*weights: Tensor, dtype: torch.dtype) -> list[Tensor]:
    """To OIhw16i16o."""
    blocks = [block_channels(each.to(dtype), 16) for each in weights]
    return [b.unflatten(0, (-1, 16)).movedim(1, -1).contiguous() for b in blocks]
