// Compiled without fusion, so that @chain has a workspace and two launches.
!rows = tensor<?x4xf32>
!row = tensor<1x4xf32>

// (x + [1, 2, 3, 4]) * x
func.func @chain(%x: !rows) -> !rows {
  %steps = arith.constant dense<[[1.0, 2.0, 3.0, 4.0]]> : !row
  %sum = gpuprim.binary add %x, %steps : !rows, !row -> !rows
  %product = gpuprim.binary mul %sum, %x : !rows, !rows -> !rows
  return %product : !rows
}

!view = tensor<2x4xf32, #gpuprim.layout<ab, strides = [?, 1], offset = ?>>

func.func @square(%x: !view {gpuprim.tied = 0, gpuprim.alignment = 4}) -> !view {
  %square = gpuprim.binary mul %x, %x into(%x) : !view, !view -> !view
  return %square : !view
}
