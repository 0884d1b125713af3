"""Chains that models hold, as linalg. formulas.py has each for torch, by its name."""

from dataclasses import dataclass

from .builder import Function, Shape, Tensor


@dataclass
class Chain:
    formula: str
    label: str
    arguments: list[Tensor]
    source: str


def make_chain(formula: str, function: Function, *results: Tensor) -> Chain:
    first = function.arguments[0]
    label = f"{formula}_{'x'.join(map(str, first.shape))}_{first.element}"
    return Chain(formula, label, function.arguments, function.finish(*results))


def concat_shuffle_split(shape: Shape, element: str) -> Chain:
    f = Function()
    both = f.concat(1, f.argument(shape, element), f.argument(shape, element))
    shuffled = f.transpose(f.expand(both, 1, 2, shape[1]), 0, 2, 1, 3, 4)
    halves = f.split(f.collapse(shuffled, 1, 2), 1, 2)
    return make_chain("concat_shuffle_split", f, *halves)


def qkv_bias_split(batch: int, tokens: int, heads: int) -> Chain:
    f = Function()
    qkv = f.argument((batch, tokens, 3 * heads * 64), "f16")
    biased = f.binary("addf", qkv, f.argument(qkv.shape[2:], "f16"))
    parts = [f.expand(part, 2, heads, 64) for part in f.split(biased, 2, 3)]
    return make_chain("qkv_bias_split", f, *(f.transpose(p, 0, 2, 1, 3) for p in parts))


def rotary_embedding(query_shape: Shape, key_heads: int) -> Chain:
    """Computes in f32, as Inductor does."""
    f = Function()
    batch, _, tokens, size = query_shape
    query = f.argument(query_shape, "f16")
    key = f.argument((batch, key_heads, tokens, size), "f16")
    cos, sin = (f.argument((tokens, size), "f32") for _ in range(2))

    def rotate(half_precision: Tensor) -> Tensor:
        x = f.map("%r = arith.extf %a : f16 to f32", "f32", half_precision)
        low, high = f.split(x, 3, 2)
        turned = f.concat(3, f.map("%r = arith.negf %a : f32", "f32", high), low)
        total = f.binary(
            "addf", f.binary("mulf", x, cos), f.binary("mulf", turned, sin)
        )
        return f.map("%r = arith.truncf %a : f32 to f16", "f16", total)

    return make_chain("rotary_embedding", f, rotate(query), rotate(key))


def residual_quantize(shape: Shape) -> Chain:
    f = Function()
    total = f.binary("addf", f.argument(shape, "f32"), f.argument(shape, "f32"))
    relu = """%zero = arith.constant 0.0 : f32
              %r = arith.maximumf %a, %zero : f32"""
    scaled = f.binary("mulf", f.map(relu, "f32", total), f.argument((1,), "f32"))
    quantize = """%low = arith.constant -128.0 : f32
                  %high = arith.constant 127.0 : f32
                  %whole = math.roundeven %a : f32
                  %above = arith.maximumf %whole, %low : f32
                  %clamped = arith.minimumf %above, %high : f32
                  %r = arith.fptosi %clamped : f32 to i8"""
    blocked = f.block_channels(f.map(quantize, "i8", scaled), 32)
    return make_chain("residual_quantize", f, blocked)


def normalize_image(batch: int, side: int) -> Chain:
    f = Function()
    image = f.transpose(f.argument((batch, side, side, 3), "i8"), 0, 3, 1, 2)
    mean, inverse_deviation = (f.argument((3, 1, 1), "f32") for _ in range(2))
    wide = f.map("%r = arith.uitofp %a : i8 to f32", "f32", image)
    normal = f.binary("mulf", f.binary("subf", wide, mean), inverse_deviation)
    half = f.map("%r = arith.truncf %a : f32 to f16", "f16", normal)
    blocked = f.block_channels(f.pad(half, (0, 0, 3, 3)), 8)
    return make_chain("normalize_image", f, blocked)


def list_chains() -> list[Chain]:
    """Each at a serving size, and at one that is far beyond the cache."""
    return [
        concat_shuffle_split((8, 58, 28, 28), "f32"),
        concat_shuffle_split((512, 116, 14, 14), "f32"),
        concat_shuffle_split((1024, 232, 7, 7), "f16"),
        qkv_bias_split(8, 197, 12),
        qkv_bias_split(32, 1024, 16),
        rotary_embedding((1, 32, 512, 128), 8),
        rotary_embedding((8, 32, 2048, 128), 8),
        residual_quantize((8, 512, 28, 28)),
        residual_quantize((64, 256, 56, 56)),
        normalize_image(8, 224),
        normalize_image(256, 224),
    ]
