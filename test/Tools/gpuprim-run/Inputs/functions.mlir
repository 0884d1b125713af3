!transposed = tensor<?x3x4xf32, #gpuprim.layout<cab>>
func.func @transpose(%x: tensor<?x3x4xf32>) -> !transposed {
  %y = gpuprim.reorder %x : tensor<?x3x4xf32> -> !transposed
  return %y : !transposed
}

!blocked = tensor<2x?xf32, #gpuprim.layout<aB4b>>
func.func @unblock(%x: !blocked) -> tensor<2x?xf32> {
  %y = gpuprim.reorder %x : !blocked -> tensor<2x?xf32>
  return %y : tensor<2x?xf32>
}

func.func @narrow(%x: tensor<2x4xbf16>) -> (tensor<2x4xui4>, tensor<2x4xf8E5M2>) {
  %y = gpuprim.reorder %x : tensor<2x4xbf16> -> tensor<2x4xui4>
  %z = gpuprim.reorder %x : tensor<2x4xbf16> -> tensor<2x4xf8E5M2>
  return %y, %z : tensor<2x4xui4>, tensor<2x4xf8E5M2>
}

!window = tensor<?x3xf32, #gpuprim.layout<ab, strides = [?, 1], offset = ?>>
func.func @paste(%x: tensor<?x3xf32>, %canvas: !window {gpuprim.tied = 0}) -> !window {
  %y = gpuprim.reorder %x into(%canvas) : tensor<?x3xf32> -> !window
  return %y : !window
}
