// RUN: gpuprim-opt %s --gpuprim-decompose=max-buffers=4 --mlir-print-local-scope | FileCheck %s
// RUN: not gpuprim-opt %s --gpuprim-decompose=max-buffers=2 2>&1 | FileCheck %s --check-prefix=LIMIT
// LIMIT: max-buffers must be at least 3, but is 2

!bytes = tensor<4xi8>

// CHECK-LABEL: @same_type_moves_bits
// CHECK: ^bb0(%[[X:.*]]: i32):
// CHECK-NEXT: gpuprim.yield %[[X]]
func.func @same_type_moves_bits(%x: tensor<2x3xi32>) -> tensor<2x3xi32, #gpuprim.layout<ba>> {
  %r = gpuprim.reorder %x : tensor<2x3xi32> -> tensor<2x3xi32, #gpuprim.layout<ba>>
  return %r : tensor<2x3xi32, #gpuprim.layout<ba>>
}

// CHECK-LABEL: @unit_scale_still_rounds
// CHECK: gpuprim.fused ins(%arg0 : tensor<4xi32>)
// CHECK: %[[WIDE:.*]] = arith.sitofp
// CHECK-NEXT: gpuprim.convert %[[WIDE]] : f32 to i32
func.func @unit_scale_still_rounds(%x: tensor<4xi32>) -> tensor<4xi32> {
  %one = arith.constant dense<1.0> : tensor<f32>
  %r = gpuprim.reorder %x src_scale(%one : tensor<f32>) : tensor<4xi32> -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: @f64_rounds_once
// CHECK: gpuprim.convert %{{.*}} : f64 to f16
func.func @f64_rounds_once(%x: tensor<4xf64>) -> tensor<4xf16> {
  %r = gpuprim.reorder %x : tensor<4xf64> -> tensor<4xf16>
  return %r : tensor<4xf16>
}

// CHECK-LABEL: @reorder_terms_in_order
// CHECK: maps [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0 floordiv 32, 0)>, affine_map<(d0, d1) -> (d0, d1)>]
// CHECK: ^bb0(%[[X:.*]]: i8, %[[SCALE:.*]]: f32, %[[OLD:.*]]: i8):
// CHECK-DAG: %[[ZERO:.*]] = arith.constant 7.0
// CHECK-DAG: %[[RECIPROCAL:.*]] = arith.constant 2.500000e-01
// CHECK-DAG: %[[WIDE:.*]] = arith.uitofp %[[X]]
// CHECK-DAG: %[[CENTRED:.*]] = arith.subf %[[WIDE]], %[[ZERO]]
// CHECK-DAG: %[[SCALED:.*]] = arith.mulf %[[CENTRED]], %[[SCALE]]
// CHECK-DAG: %[[WIDE_OLD:.*]] = arith.sitofp %[[OLD]]
// CHECK-DAG: %[[SUM:.*]] = arith.addf %[[SCALED]], %[[WIDE_OLD]]
// CHECK-DAG: %[[DIVIDED:.*]] = arith.mulf %[[SUM]], %[[RECIPROCAL]]
// CHECK-DAG: %[[SHIFTED:.*]] = arith.addf %[[DIVIDED]], %{{.*}}
// CHECK: gpuprim.convert %[[SHIFTED]] : f32 to i8
func.func @reorder_terms_in_order(%x: tensor<64x8xui8>, %s: tensor<2x1xf32>, %old: tensor<64x8xi8>)
    -> tensor<64x8xi8> {
  %seven = arith.constant dense<7> : tensor<i32>
  %nine = arith.constant dense<9> : tensor<i32>
  %four = arith.constant dense<4.0> : tensor<f32>
  %r = gpuprim.reorder %x src_scale(%s : tensor<2x1xf32>) src_zero_point(%seven : tensor<i32>)
      dst_scale(%four : tensor<f32>) dst_zero_point(%nine : tensor<i32>) into(%old)
      {src_scale_groups = array<i64: 32, 1>, beta = 1.0 : f32}
      : tensor<64x8xui8> -> tensor<64x8xi8>
  return %r : tensor<64x8xi8>
}

// CHECK-LABEL: @random_bits_follow_the_logical_index
// CHECK: %[[POSITION:.*]] = gpuprim.index affine_map<(d0, d1) -> (d0 * 3 + d1)>
// CHECK: gpuprim.stochastic_round %{{.*}}, %{{.*}}, %[[POSITION]] : f8E5M2
func.func @random_bits_follow_the_logical_index(%x: tensor<2x3xf32>, %seed: tensor<i32>)
    -> tensor<2x3xf8E5M2, #gpuprim.layout<ba>> {
  %r = gpuprim.reorder %x seed(%seed : tensor<i32>)
      : tensor<2x3xf32> -> tensor<2x3xf8E5M2, #gpuprim.layout<ba>>
  return %r : tensor<2x3xf8E5M2, #gpuprim.layout<ba>>
}

// CHECK-LABEL: @each_source_has_its_own_broadcast
// CHECK: affine_map<(d0, d1) -> (d0, 0)>, affine_map<(d0, d1) -> (0, d1)>, affine_map<(d0, d1) -> (0, 0)>
func.func @each_source_has_its_own_broadcast(%a: tensor<2x1xf32>, %b: tensor<1x3xf32>, %c: tensor<1x1xi8>)
    -> tensor<2x3xf32> {
  %r = gpuprim.binary select %a, %b, %c
      : tensor<2x1xf32>, tensor<1x3xf32>, tensor<1x1xi8> -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}

// CHECK-LABEL: @shuffles
// CHECK: affine_map<(d0) -> ((d0 mod 3) * 2 + d0 floordiv 3)>
// CHECK: affine_map<(d0) -> ((d0 mod 2) * 3 + d0 floordiv 2)>
func.func @shuffles(%x: tensor<6xf16>) -> (tensor<6xf16>, tensor<6xf16>) {
  %0 = gpuprim.shuffle %x {axis = 0, group_size = 2} : tensor<6xf16> -> tensor<6xf16>
  %1 = gpuprim.shuffle %x {axis = 0, group_size = 2, backward} : tensor<6xf16> -> tensor<6xf16>
  return %0, %1 : tensor<6xf16>, tensor<6xf16>
}

// CHECK-LABEL: @empty_shuffle_divides_by_nothing
// CHECK: maps [affine_map<(d0) -> (d0)>]
func.func @empty_shuffle_divides_by_nothing(%x: tensor<0xf16>) -> tensor<0xf16> {
  %r = gpuprim.shuffle %x {axis = 0, group_size = 2} : tensor<0xf16> -> tensor<0xf16>
  return %r : tensor<0xf16>
}

// CHECK-LABEL: @dynamic_sizes_are_checked_once
// CHECK: %[[LHS:.*]] = tensor.dim %arg0
// CHECK: %[[RHS:.*]] = tensor.dim %arg1
// CHECK: %[[SAME:.*]] = arith.cmpi eq, %[[RHS]], %[[LHS]]
// CHECK: cf.assert %[[SAME]], "gpuprim.binary: rhs must have the result's extent in dim 0"
// CHECK-NOT: cf.assert
// CHECK: arith.remsi %[[LHS]]
// CHECK: cf.assert %{{.*}}, "gpuprim.shuffle: group_size 4 must divide the axis's extent"
// CHECK: tensor.empty(%[[LHS]])
// CHECK: affine_map<(d0)[s0] -> ((d0 mod (s0 floordiv 4)) * 4 + d0 floordiv (s0 floordiv 4))>
// CHECK: return %{{.*}}, %[[LHS]]
func.func @dynamic_sizes_are_checked_once(%a: tensor<?xf32>, %b: tensor<?xf32>) -> (tensor<?xf32>, index) {
  %0 = gpuprim.binary add %a, %b : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  %1 = gpuprim.binary mul %0, %b : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  %2 = gpuprim.shuffle %1 {axis = 0, group_size = 4} : tensor<?xf32> -> tensor<?xf32>
  %c0 = arith.constant 0 : index
  %extent = tensor.dim %2, %c0 : tensor<?xf32>
  return %2, %extent : tensor<?xf32>, index
}

// CHECK-LABEL: @long_sum_is_cut
// CHECK: %[[PARTIAL:.*]] = gpuprim.fused ins(%arg0, %arg1, %arg2 : {{.*}}) outs(%{{.*}} : tensor<4xf32>)
// CHECK-NOT: gpuprim.convert
// CHECK: gpuprim.fused ins(%[[PARTIAL]], %arg3, %arg4 : {{.*}}) outs(%{{.*}} : tensor<4xi8>)
// CHECK: gpuprim.convert
func.func @long_sum_is_cut(%a: !bytes, %b: !bytes, %c: !bytes, %d: !bytes, %e: !bytes) -> !bytes {
  %r = gpuprim.sum %a, %b, %c, %d, %e : !bytes, !bytes, !bytes, !bytes, !bytes -> !bytes
  return %r : !bytes
}
