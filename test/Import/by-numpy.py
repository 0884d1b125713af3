# RUN: %python %s
"""Imported ops that upstream's CPU lowering cannot run give NumPy's values."""

import gpuprim
import numpy as np
from numpy.testing import assert_array_equal

bundle = gpuprim.compile("""
!plain = tensor<?x3xi16>
!packed = tensor<?x3x?xi16>

func.func @run_time_tiles(%x: !plain, %dest: !packed) -> (!packed, !plain) {
  %c2 = arith.constant 2 : index
  %padding = arith.constant -1 : i16
  %tile = tensor.dim %dest, %c2 : !packed
  %packed = linalg.pack %x padding_value(%padding : i16) inner_dims_pos = [0]
      inner_tiles = [%tile] into %dest : !plain -> !packed
  %plain = linalg.unpack %dest inner_dims_pos = [0] inner_tiles = [%tile]
      into %x : !packed -> !plain
  return %packed, %plain : !packed, !plain
}

func.func @nibbles(%x: tensor<3x6xi4>) -> tensor<6x3xi8> {
  %wide = arith.extsi %x : tensor<3x6xi4> to tensor<3x6xi8>
  %e = tensor.empty() : tensor<6x3xi8>
  %r = linalg.transpose ins(%wide : tensor<3x6xi8>) outs(%e : tensor<6x3xi8>)
      permutation = [1, 0]
  return %r : tensor<6x3xi8>
}

func.func @resources(%x: tensor<5xi64>) -> tensor<5xui64> {
  %mask = arith.constant dense_resource<mask> : tensor<5xi1>
  %ids = arith.constant dense<[1, -2, 3, -4, 0x7000000000000000]> : tensor<5xi64>
  %chosen = arith.select %mask, %ids, %x : tensor<5xi1>, tensor<5xi64>
  %r = tensor.bitcast %chosen : tensor<5xi64> to tensor<5xui64>
  return %r : tensor<5xui64>
}

{-# dialect_resources: { builtin: { mask: "0x010000000001000001" } } #-}
""")

for rows, tile in [(11, 4), (70, 35), (1, 1)]:
    tiles = -(-rows // tile)
    x = np.arange(rows * 3, dtype="int16").reshape(rows, 3)
    dest = np.arange(tiles * 3 * tile, dtype="int16").reshape(tiles, 3, tile)
    packed, plain = bundle["run_time_tiles"](x, dest)
    padded = np.pad(x, [(0, -rows % tile), (0, 0)], constant_values=-1)
    assert_array_equal(packed, padded.reshape(tiles, tile, 3).transpose(0, 2, 1))
    assert_array_equal(plain, dest.transpose(0, 2, 1).reshape(-1, 3)[:rows])

values = (np.arange(18) % 16 - 8).reshape(3, 6)
data = (values[:, ::2] & 15 | values[:, 1::2] << 4).astype("uint8")
assert_array_equal(bundle["nibbles"](gpuprim.Packed(data, (3, 6), "int4")), values.T)

expected = np.array([0, -2, 2, 3, 7 << 60]).view("uint64")
assert_array_equal(bundle["resources"](np.arange(5)), expected, strict=True)
