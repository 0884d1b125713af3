# RUN: %python %s
"""Bitcasts and physical views launch nothing."""

import numpy as np
from harness import Program, blocked, integers, main, same

ROWS, COLUMNS = 96, 192


def pack(nibbles, per_word, dtype):
    """Packs consecutive values of the last axis, the first in the lowest bits."""
    groups = nibbles.reshape(*nibbles.shape[:-1], -1, per_word).astype(np.uint32)
    return (groups << 4 * np.arange(per_word, dtype=np.uint32)).sum(-1).astype(dtype)


def check_repacks(words, unpack, weights):
    """`unpack` makes %packed from %words."""
    program = Program(f"""
      !words = tensor<{words.shape[0]}x{words.shape[1]}xi32>
      !packed = tensor<96x192xui4, #gpuprim.layout<BA16a64b2a>>
      func.func @f(%words: !words) -> tensor<9216xui8> {{
        {unpack}
        %bytes = gpuprim.bitcast %packed : !packed -> tensor<9216xui8>
        return %bytes : tensor<9216xui8>
      }}""")
    assert (program.launches, program.workspace) == (1, 0)
    tiles = weights.reshape(3, 16, 2, 3, 64).transpose(3, 0, 1, 4, 2)
    same(program.run(words), pack(tiles.ravel(), 2, np.uint8))


def test_gptq_words():
    weights = integers((ROWS, COLUMNS), np.int8) & 15
    unpack = """
      %w = gpuprim.bitcast %words : !words -> tensor<96x192xui4, #gpuprim.layout<Ab8a>>
      %packed = gpuprim.reorder %w
          : tensor<96x192xui4, #gpuprim.layout<Ab8a>> -> !packed"""
    check_repacks(pack(weights.T, 8, np.int32).T, unpack, weights)


def test_awq_words():
    weights = integers((ROWS, COLUMNS), np.int8) & 15
    # A word holds 8 columns of one row, the even ones first.
    interleaved = weights.reshape(ROWS, -1, 8)[:, :, [0, 2, 4, 6, 1, 3, 5, 7]]
    words = pack(interleaved.reshape(ROWS, COLUMNS), 8, np.int32)
    # Dim c is the column within a pair, and dim b counts the pairs.
    unpack = """
      %w = gpuprim.bitcast %words
          : !words -> tensor<96x96x2xui4, #gpuprim.layout<aBc4b>>
      %tiles = gpuprim.reorder %w : tensor<96x96x2xui4, #gpuprim.layout<aBc4b>>
          -> tensor<96x96x2xui4, #gpuprim.layout<BAC16a32b2c2a>>
      %packed = gpuprim.bitcast %tiles
          : tensor<96x96x2xui4, #gpuprim.layout<BAC16a32b2c2a>> -> !packed"""
    check_repacks(words, unpack, weights)


def test_physical_tensors_of_any_size():
    program = Program("""
      !nhwc = tensor<?x19x?x3xf32, #gpuprim.layout<nhwc>>
      !blocked = tensor<?x19x?x3xf32, #gpuprim.layout<nChw8c>>
      func.func @f(%p: tensor<?x?x3x19xf32>) -> tensor<?x3x?x3x8xf32> {
        %x = gpuprim.from_physical %p : tensor<?x?x3x19xf32> -> !nhwc
        %y = gpuprim.reorder %x : !nhwc -> !blocked
        %r = gpuprim.to_physical %y : !blocked -> tensor<?x3x?x3x8xf32>
        return %r : tensor<?x3x?x3x8xf32>
      }""")
    assert program.workspace == 0
    x = integers((2, 19, 5, 3), np.float32)
    same(program.run(x.transpose(0, 2, 3, 1)), blocked(x, 8))


main(globals())
