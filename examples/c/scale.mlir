// Multiplies each column of any number of rows by its own factor, then ReLU.
!rows = tensor<?x4xf32>

func.func @scale(%x: !rows, %factors: tensor<1x4xf32>) -> !rows {
  %scaled = gpuprim.binary mul %x, %factors : !rows, tensor<1x4xf32> -> !rows
  %result = gpuprim.eltwise relu %scaled : !rows -> !rows
  return %result : !rows
}
