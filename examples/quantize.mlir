// Adds a bias to f16 activations, applies ReLU, and quantizes them into the
// blocked layout that an int8 convolution reads. It is one kernel.
!nhwc = tensor<2x67x14x14xf16, #gpuprim.layout<nhwc>>
!wide = tensor<2x67x14x14xf32>
!blocked = tensor<2x67x14x14xui8, #gpuprim.layout<nChw16c>>

func.func @quantize(%x: !nhwc, %bias: tensor<1x67x1x1xf32>, %scale: tensor<f32>)
    -> !blocked {
  %biased = gpuprim.binary add %x, %bias : !nhwc, tensor<1x67x1x1xf32> -> !wide
  %positive = gpuprim.eltwise relu %biased : !wide -> !wide
  %result = gpuprim.reorder %positive dst_scale(%scale : tensor<f32>)
      : !wide -> !blocked
  return %result : !blocked
}
