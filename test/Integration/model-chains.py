# RUN: %python %s %{source}
"""The chains of bench/compare/fusions are one launch each, with the right values."""

import sys

import numpy as np
from harness import RANDOM, Program, blocked, integers, main, same

sys.path.append(sys.argv[1])
from bench.compare.fusions import chains


def run(chain, *inputs):
    program = Program(chain.source)
    assert (program.launches, program.workspace) == (1, 0)
    return program.run(*inputs)


def test_concat_shuffle_split():
    shape = (2, 58, 7, 7)
    a, b = integers((2, *shape), np.float32)
    shuffled = np.stack([a, b], 2).reshape(2, 116, 7, 7)
    halves = run(chains.concat_shuffle_split(shape, "f32"), a, b)
    same(halves, np.split(shuffled, 2, 1))


def test_qkv_bias_split():
    qkv, bias = integers((2, 5, 576), np.float16), integers(576, np.float16)
    heads = (qkv + bias).reshape(2, 5, 3, 3, 64).transpose(2, 0, 3, 1, 4)
    same(run(chains.qkv_bias_split(2, 5, 3), qkv, bias), heads)


def test_rotary_embedding():
    query, key = (integers((2, heads, 5, 64), np.float16) for heads in (4, 2))
    cos, sin = integers((2, 5, 64), np.float32) / 128
    results = run(chains.rotary_embedding(query.shape, 2), query, key, cos, sin)
    for result, x in zip(results, (query, key), strict=True):
        turned = np.concatenate([-x[..., 32:], x[..., :32]], 3)
        same(result, (x * cos + turned * sin).astype(np.float16))


def test_residual_quantize():
    x, skip = integers((2, 2, 40, 7, 7), np.float32)
    scale = np.float32([1.5])
    whole = np.rint(np.maximum(x + skip, 0) * scale).clip(-128, 127)
    result = run(chains.residual_quantize(x.shape), x, skip, scale)
    same(result, blocked(whole.astype(np.int8), 32))


def test_normalize_image():
    image = RANDOM.integers(0, 256, (2, 13, 13, 3), np.uint8)
    mean, inverse = integers((2, 3, 1, 1), np.float32) / 64
    normal = ((image.transpose(0, 3, 1, 2) - mean) * inverse).astype(np.float16)
    result = run(chains.normalize_image(2, 13), image.view(np.int8), mean, inverse)
    same(result, blocked(np.pad(normal, [(0, 0), (0, 0), (3, 3), (3, 3)]), 8))


main(globals())
