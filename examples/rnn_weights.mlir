// Quantizes an LSTM's weights. The same kernel writes the compensation, which
// follows the weights in their buffer.
!weights = tensor<2x1x96x4x64xf32, #gpuprim.layout<ldgoi>>
!scales = tensor<1x1x1x4x64xf32>
!quantized = tensor<2x1x96x4x64xi8,
                    #gpuprim.layout<ldigo, compensation = [rnn : 27]>>

func.func @quantize_weights(%weights: !weights, %scales: !scales) -> !quantized {
  %result = gpuprim.rnn_weights_reorder %weights scale(%scales : !scales)
      : !weights -> !quantized
  return %result : !quantized
}
