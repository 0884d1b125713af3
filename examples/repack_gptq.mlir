// Moves a GPTQ checkpoint's 4-bit weights, bit for bit, to a blocked layout.
// Each 32-bit word holds 8 consecutive rows of one column.
!words = tensor<32x128xi32>
!gptq = tensor<256x128xui4, #gpuprim.layout<Ab8a>>
!packed = tensor<256x128xui4, #gpuprim.layout<BA16a64b2a>>

func.func @repack(%words: !words) -> !packed {
  %weights = gpuprim.bitcast %words : !words -> !gptq
  %result = gpuprim.reorder %weights : !gptq -> !packed
  return %result : !packed
}
