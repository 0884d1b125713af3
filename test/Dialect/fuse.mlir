// RUN: gpuprim-opt %s --gpuprim-decompose --gpuprim-fuse --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=gpuprim.fused

!f32 = tensor<4x12xf32>
!f16 = tensor<4x12xf16, #gpuprim.layout<ba>>
!i8 = tensor<4x12xi8, #gpuprim.layout<aB8b>>
!gaps = tensor<4x12xf32, #gpuprim.layout<ab, strides = [16, 1]>>
!summed = tensor<4x12xi8, #gpuprim.layout<ab, compensation = [s8s8 : 1]>>
!dynamic = tensor<?xf32>
!rnn = tensor<1x1x3x4x2xi8, #gpuprim.layout<ldigo, compensation = [rnn : 27]>>
!packed = tensor<64x16xui4, #gpuprim.layout<BA16a16b4a>>

// CHECK-LABEL: @chain_keeps_each_rounding
// CHECK: gpuprim.fused ins(%arg0, %arg1, %arg2 :
// CHECK: gpuprim.convert %{{.*}} : f32 to f16
// CHECK: arith.addf
// CHECK: gpuprim.activation relu
// CHECK: gpuprim.convert %{{.*}} : f32 to i8
func.func @chain_keeps_each_rounding(%x: !f32, %bias: tensor<1x12xf32>, %s: tensor<f32>) -> !i8 {
  %0 = gpuprim.reorder %x : !f32 -> !f16
  %1 = gpuprim.binary add %0, %bias : !f16, tensor<1x12xf32> -> !f32
  %2 = gpuprim.eltwise relu %1 : !f32 -> !f32
  %3 = gpuprim.shuffle %2 {axis = 1, group_size = 4} : !f32 -> !f32
  %4 = gpuprim.reorder %3 dst_scale(%s : tensor<f32>) : !f32 -> !i8
  return %4 : !i8
}

// CHECK-LABEL: @sum_of_twelve
// CHECK: gpuprim.fused
// CHECK-COUNT-11: arith.addf
func.func @sum_of_twelve(%a: !f32, %b: !f16, %c: !i8, %d: !gaps, %e: !f32, %f: !f16,
                         %g: !i8, %h: !gaps, %i: !f32, %j: !f16, %k: !i8, %l: !gaps) -> !f16 {
  %r = gpuprim.sum %a, %b, %c, %d, %e, %f, %g, %h, %i, %j, %k, %l
      {scales = array<f32: 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0>}
      : !f32, !f16, !i8, !gaps, !f32, !f16, !i8, !gaps, !f32, !f16, !i8, !gaps -> !f16
  return %r : !f16
}

// CHECK-LABEL: @rnn_weights
// CHECK: gpuprim.fused ins(%arg0, %arg1 : {{.*}} compensation = [rnn : 27]
func.func @rnn_weights(%w: tensor<1x1x3x4x2xf32, #gpuprim.layout<ldgoi>>, %s: tensor<1x1x1x4x2xf32>) -> !rnn {
  %r = gpuprim.rnn_weights_reorder %w scale(%s : tensor<1x1x1x4x2xf32>)
      : tensor<1x1x3x4x2xf32, #gpuprim.layout<ldgoi>> -> !rnn
  return %r : !rnn
}

// CHECK-LABEL: @inverse_shuffles_cancel
// CHECK: gpuprim.fused ins(%arg0 : {{[^,]*}}) {{.*}} maps [affine_map<(d0, d1) -> (d0, d1)>]
func.func @inverse_shuffles_cancel(%x: !f32) -> !f32 {
  %0 = gpuprim.shuffle %x {axis = 1, group_size = 4} : !f32 -> !f32
  %1 = gpuprim.shuffle %0 {axis = 1, group_size = 3} : !f32 -> !f32
  %2 = gpuprim.binary add %1, %x : !f32, !f32 -> !f32
  return %2 : !f32
}

// CHECK-LABEL: @dynamic_shuffle_takes_an_equal_extent
// CHECK: cf.assert
// CHECK: cf.assert
// CHECK: gpuprim.fused {{.*}}affine_map<(d0)[s0] ->
func.func @dynamic_shuffle_takes_an_equal_extent(%a: !dynamic, %b: !dynamic) -> !dynamic {
  %0 = gpuprim.shuffle %b {axis = 0, group_size = 4} : !dynamic -> !dynamic
  %1 = gpuprim.binary add %a, %0 : !dynamic, !dynamic -> !dynamic
  return %1 : !dynamic
}

// CHECK-LABEL: @random_bits_follow_their_element
// CHECK: gpuprim.fused {{.*}} maps [affine_map<(d0) -> ([[SOURCE:.*]])>, affine_map<(d0) -> ()>]
// CHECK: gpuprim.index affine_map<(d0) -> ([[SOURCE]])>
func.func @random_bits_follow_their_element(%x: tensor<6xf32>, %seed: tensor<i32>) -> tensor<6xf8E5M2> {
  %0 = gpuprim.reorder %x seed(%seed : tensor<i32>) : tensor<6xf32> -> tensor<6xf8E5M2>
  %1 = gpuprim.shuffle %0 {axis = 0, group_size = 2} : tensor<6xf8E5M2> -> tensor<6xf8E5M2>
  return %1 : tensor<6xf8E5M2>
}

// CHECK-LABEL: @awq_words
// CHECK: %[[NIBBLES:.*]] = gpuprim.bitcast %arg0
// CHECK: gpuprim.fused ins(%[[NIBBLES]] :
// CHECK-NEXT: ^bb0(%[[X:.*]]: i4):
// CHECK-NEXT: gpuprim.yield %[[X]]
func.func @awq_words(%words: tensor<64x2xi32>) -> !packed {
  %0 = gpuprim.bitcast %words : tensor<64x2xi32> -> tensor<64x2x8xui4>
  %1 = gpuprim.shuffle %0 {axis = 2, group_size = 4} : tensor<64x2x8xui4> -> tensor<64x2x8xui4>
  %2 = gpuprim.bitcast %1 : tensor<64x2x8xui4> -> tensor<64x16xui4>
  %3 = gpuprim.reorder %2 : tensor<64x16xui4> -> !packed
  return %3 : !packed
}

// CHECK-LABEL: @physical_order_becomes_a_map
// CHECK: gpuprim.fused ins(%arg0 : {{.*}} maps [affine_map<(d0, d1) -> (d1, d0)>]
func.func @physical_order_becomes_a_map(%x: !f32) -> tensor<12x4xf32> {
  %0 = gpuprim.reorder %x : !f32 -> !f16
  %1 = gpuprim.to_physical %0 : !f16 -> tensor<12x4xf16>
  %2 = gpuprim.eltwise abs %1 : tensor<12x4xf16> -> tensor<12x4xf32>
  return %2 : tensor<12x4xf32>
}

// CHECK-LABEL: @shared_producer_is_computed_once
// CHECK: %{{.*}}:2 = gpuprim.fused ins(%arg0 :
// CHECK: gpuprim.convert
// CHECK-NOT: gpuprim.convert
// CHECK: return
func.func @shared_producer_is_computed_once(%x: !f32) -> (!f32, !f32) {
  %0 = gpuprim.reorder %x : !f32 -> !i8
  %1 = gpuprim.eltwise abs %0 : !i8 -> !f32
  %2 = gpuprim.eltwise exp %0 : !i8 -> !f32
  return %1, %2 : !f32, !f32
}

// CHECK-LABEL: @returned_producer_is_a_second_output
// CHECK: %[[BOTH:.*]]:2 = gpuprim.fused ins(%arg0 :
// CHECK: return %[[BOTH]]#0, %[[BOTH]]#1
func.func @returned_producer_is_a_second_output(%x: !f32) -> (!f32, !f32) {
  %0 = gpuprim.eltwise abs %x : !f32 -> !f32
  %1 = gpuprim.eltwise exp %0 : !f32 -> !f32
  return %0, %1 : !f32, !f32
}

// CHECK-LABEL: @gaps_stay_with_their_destination
// CHECK: %[[FIRST:.*]] = gpuprim.fused {{.*}} outs(%arg1 :
// CHECK: gpuprim.fused {{.*}} outs(%[[FIRST]] :
func.func @gaps_stay_with_their_destination(%x: !f32, %old: !gaps) -> !gaps {
  %0 = gpuprim.reorder %x into(%old) : !f32 -> !gaps
  %1 = gpuprim.reorder %x into(%0) {beta = 1.0 : f32} : !f32 -> !gaps
  return %1 : !gaps
}

// CHECK-LABEL: @dense_accumulation_fuses
// CHECK: gpuprim.fused
func.func @dense_accumulation_fuses(%x: !f32, %y: !f32) -> !f16 {
  %0 = gpuprim.reorder %x : !f32 -> !f16
  %1 = gpuprim.reorder %y into(%0) {beta = 1.0 : f32} : !f32 -> !f16
  return %1 : !f16
}

// CHECK-LABEL: @read_trailer_and_padding_stay
// CHECK-COUNT-4: gpuprim.fused
func.func @read_trailer_and_padding_stay(%x: !f32) -> (tensor<64xf32>, tensor<4x2x8xf32>) {
  %0 = gpuprim.reorder %x : !f32 -> !summed
  %1 = gpuprim.to_physical %0 : !summed -> tensor<64xi8>
  %2 = gpuprim.reorder %1 : tensor<64xi8> -> tensor<64xf32>
  %3 = gpuprim.reorder %x : !f32 -> !i8
  %4 = gpuprim.to_physical %3 : !i8 -> tensor<4x2x8xi8>
  %5 = gpuprim.reorder %4 : tensor<4x2x8xi8> -> tensor<4x2x8xf32>
  return %2, %5 : tensor<64xf32>, tensor<4x2x8xf32>
}
