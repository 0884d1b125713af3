# RUN: %python %s
"""Constants are stored in their layouts."""

import numpy as np
from harness import Program, integers, main, same


def test_constants_as_operands():
    program = Program("""
      !scales = tensor<1x3xf16>
      !weights = tensor<2x3xi8, #gpuprim.layout<Ba4b>>
      !t = tensor<2x3xf32>
      func.func @f(%x: !t) -> !t {
        %s = arith.constant dense<[[0.5, 2.0, -1.0]]> : !scales
        %q = arith.constant dense<[[1, -2, 3], [4, 5, -6]]> : !weights
        %w = gpuprim.reorder %q src_scale(%s : !scales) : !weights -> !t
        %r = gpuprim.binary add %x, %w : !t, !t -> !t
        return %r : !t
      }""")
    x = integers((2, 3), np.float32)
    same(program.run(x), x + np.float32([[0.5, -4, -3], [2, 10, 6]]))


def test_constants_as_results():
    program = Program("""
      !nibbles = tensor<2x4xi4, #gpuprim.layout<ba>>
      !weights = tensor<2x3xi8,
          #gpuprim.layout<ab, compensation = [s8s8 : 1, zero_point : 1]>>
      func.func @f() -> (tensor<4xui8>, !weights, tensor<2xi32>) {
        %n = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, -1]]> : !nibbles
        %bytes = gpuprim.bitcast %n : !nibbles -> tensor<4xui8>
        %w = arith.constant dense<[[1, 2, 3], [-4, -5, -6]]> : !weights
        %blob = arith.constant dense_resource<blob> : tensor<2xi32>
        return %bytes, %w, %blob : tensor<4xui8>, !weights, tensor<2xi32>
      }
      {-# dialect_resources: {builtin: {blob: "0x040000000700000000010000"}} #-}""")
    nibbles, weights, blob = program.run()
    same(nibbles, np.uint8([0x51, 0x62, 0x73, 0xF4]))
    same(weights[:6], np.int8([1, 2, 3, -4, -5, -6]))
    same(weights[8:].view(np.int32), np.int32([-128 * 6, 128 * 15, -6, 15]))
    same(blob, np.int32([7, 256]))


def test_blocks_views_and_bits():
    x = integers((5, 7), np.int8)
    program = Program(f"""
      !blocked = tensor<5x7xi8, #gpuprim.layout<BA2b4a3b, compensation = [rnn : 2]>>
      !view = tensor<5x7xi8, #gpuprim.layout<ab, strides = [2, 11], offset = 3>>
      !bits = tensor<5x7xi1, #gpuprim.layout<ba>>
      func.func @f() -> (!blocked, !view, !bits) {{
        %blocked = arith.constant dense<{x.tolist()}> : !blocked
        %view = arith.constant dense<{x.tolist()}> : !view
        %bits = arith.constant dense<{(x & 1).tolist()}> : !bits
        return %blocked, %view, %bits : !blocked, !view, !bits
      }}""")
    blocked, view, bits = (each.view(np.int8) for each in program.run(raw=True))
    padded = np.pad(x, [(0, 3), (0, 5)])
    same(blocked[:96], padded.reshape(2, 4, 2, 2, 3).transpose(2, 0, 3, 1, 4).ravel())
    same(blocked[96:].view(np.float32), padded.sum(0, np.float32))
    same(np.lib.stride_tricks.as_strided(view[3:], x.shape, (2, 11)), x)
    same(bits, (x & 1).T.ravel())


main(globals())
