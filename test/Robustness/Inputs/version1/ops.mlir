// Each public op, attribute and enumerator of version 1. ops.mlirbc is its
// bytecode.
!t = tensor<4x6xf32>
!w = tensor<1x1x4x2x3xf32>
!q = tensor<1x1x4x2x3xi8, #gpuprim.layout<ldigo, compensation = [rnn : 27]>>
!blocked = tensor<?x19xf16, #gpuprim.layout<aB16b>>

func.func @kinds(%a: !t) {
  %0 = gpuprim.eltwise relu %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %1 = gpuprim.eltwise elu %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %2 = gpuprim.eltwise soft_relu %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %3 = gpuprim.eltwise logistic %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %4 = gpuprim.eltwise hardsigmoid %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %5 = gpuprim.eltwise hardswish %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %6 = gpuprim.eltwise gelu_erf %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %7 = gpuprim.eltwise gelu_tanh %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %8 = gpuprim.eltwise mish %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %9 = gpuprim.eltwise swish %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %10 = gpuprim.eltwise linear %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %11 = gpuprim.eltwise clip %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %12 = gpuprim.eltwise clip_v2 %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %13 = gpuprim.eltwise pow %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %14 = gpuprim.eltwise round %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %15 = gpuprim.eltwise abs %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %16 = gpuprim.eltwise square %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %17 = gpuprim.eltwise sqrt %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %18 = gpuprim.eltwise exp %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %19 = gpuprim.eltwise log %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %20 = gpuprim.eltwise tanh %a {alpha = 0.25 : f32, beta = 2.0 : f32} : !t -> !t
  %21 = gpuprim.binary add %a, %a : !t, !t -> !t
  %22 = gpuprim.binary sub %a, %a : !t, !t -> !t
  %23 = gpuprim.binary mul %a, %a : !t, !t -> !t
  %24 = gpuprim.binary div %a, %a : !t, !t -> !t
  %25 = gpuprim.binary min %a, %a : !t, !t -> !t
  %26 = gpuprim.binary max %a, %a : !t, !t -> !t
  %27 = gpuprim.binary ge %a, %a : !t, !t -> !t
  %28 = gpuprim.binary gt %a, %a : !t, !t -> !t
  %29 = gpuprim.binary le %a, %a : !t, !t -> !t
  %30 = gpuprim.binary lt %a, %a : !t, !t -> !t
  %31 = gpuprim.binary eq %a, %a : !t, !t -> !t
  %32 = gpuprim.binary ne %a, %a : !t, !t -> !t
  return
}

func.func @primitives(%a: !t, %s: tensor<f32>, %g: tensor<2x6xf32>, %z: tensor<4x3xi32>,
                      %seed: tensor<i32>, %old: tensor<4x6xf8E5M2>, %c: tensor<4x1xi8>, %w: !w,
                      %q: tensor<4x6xi8>) {
  %0 = gpuprim.reorder %q src_scale(%g : tensor<2x6xf32>) src_zero_point(%z : tensor<4x3xi32>)
      dst_scale(%g : tensor<2x6xf32>) dst_zero_point(%z : tensor<4x3xi32>)
      {src_scale_groups = array<i64: 2, 1>, src_zero_point_groups = array<i64: 1, 2>,
       dst_scale_groups = array<i64: 2, 1>, dst_zero_point_groups = array<i64: 1, 2>}
      : tensor<4x6xi8> -> tensor<4x6xi8>
  %1 = gpuprim.reorder %a seed(%seed : tensor<i32>) into(%old)
      {beta = 0.5 : f32, sum_zero_point = 3 : i32, saturate} : !t -> tensor<4x6xf8E5M2>
  %2 = gpuprim.binary select %a, %a, %c lhs_scale(%s : tensor<f32>) rhs_scale(%s : tensor<f32>)
      into(%a) : !t, !t, tensor<4x1xi8> -> !t
  %3 = gpuprim.sum %a, %a {scales = array<f32: 1.0, 2.0>} : !t, !t -> !t
  %4 = gpuprim.shuffle %a {axis = 1, group_size = 2, backward} : !t -> !t
  %5 = gpuprim.prelu %a, %a : !t, !t -> !t
  %6 = gpuprim.rnn_weights_reorder %w scale(%s : tensor<f32>) : !w -> !q
  return
}

func.func @free_ops(%x: !blocked) {
  %0 = gpuprim.to_physical %x : !blocked -> tensor<?x2x16xf16>
  %1 = gpuprim.from_physical %0 : tensor<?x2x16xf16> -> !blocked
  %2 = gpuprim.bitcast %0 : tensor<?x2x16xf16> -> tensor<?x2x64xui4>
  return
}

func.func @fused(%x: tensor<?xf32>, %n: index, %a: tensor<8xui8>, %b: tensor<8xf8E5M2>) {
  %r:3 = gpuprim.fused ins(%x : tensor<?xf32>)
      outs(%a, %b, %b : tensor<8xui8>, tensor<8xf8E5M2>, tensor<8xf8E5M2>) symbols(%n)
      maps [affine_map<(d0)[s0, s1] -> (d0 + s1)>] where [affine_set<(d0) : (d0 >= 1)>] {
  ^bb0(%value: f32):
    %y = gpuprim.activation linear %value {alpha = 2.0 : f32, beta = 3.0 : f32} : f32
    %byte = gpuprim.convert unsigned %y : f32 to i8
    %clamped = gpuprim.convert saturate %y : f32 to f8E5M2
    %seed = arith.constant 7 : i32
    %position = gpuprim.index affine_map<(d0) -> (d0)>
    %isData = gpuprim.inside affine_set<(d0) : (d0 >= 1)>
    %rounded = gpuprim.stochastic_round %y, %seed, %position : f8E5M2
    gpuprim.yield %byte, %clamped, %rounded : i8, f8E5M2, f8E5M2
  } -> tensor<8xui8>, tensor<8xf8E5M2>, tensor<8xf8E5M2>
  return
}
