// Small enough for --explain to draw the layout and the tile.
!plain = tensor<6x5xf32>
!blocked = tensor<6x5xf16, #gpuprim.layout<Ab4a>>

func.func @block(%x: !plain, %bias: tensor<1x5xf32>) -> !blocked {
  %biased = gpuprim.binary add %x, %bias : !plain, tensor<1x5xf32> -> !plain
  %result = gpuprim.eltwise relu %biased : !plain -> !blocked
  return %result : !blocked
}
