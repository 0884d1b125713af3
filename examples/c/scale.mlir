// Multiplies each column of any number of rows by its own factor.
!rows = tensor<?x4xf32>

func.func @scale(%x: !rows, %factors: tensor<1x4xf32>) -> !rows {
  %scaled = gpuprim.binary mul %x, %factors : !rows, tensor<1x4xf32> -> !rows
  return %scaled : !rows
}
