// RUN: gpuprim-opt %s --mlir-print-op-generic | gpuprim-opt --mlir-print-local-scope | FileCheck %s
// RUN: gpuprim-opt %s --emit-bytecode | gpuprim-opt | gpuprim-opt --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @reorder
// CHECK: gpuprim.reorder %arg0 src_scale(%arg1 : tensor<2x8xf16>) src_zero_point(%arg2 : tensor<1x8xui4>) dst_scale(%arg3 : tensor<f32>) seed(%arg4 : tensor<i32>) into(%arg5)
// CHECK-SAME: {beta = 5.000000e-01 : f32, saturate, src_scale_groups = array<i64: 32, 1>}
func.func @reorder(%x: tensor<64x8xui4>, %s: tensor<2x8xf16>, %z: tensor<1x8xui4>,
                   %d: tensor<f32>, %seed: tensor<i32>, %old: tensor<64x8xf8E5M2>) {
  %r = gpuprim.reorder %x src_scale(%s : tensor<2x8xf16>) src_zero_point(%z : tensor<1x8xui4>)
      dst_scale(%d : tensor<f32>) seed(%seed : tensor<i32>) into(%old)
      {src_scale_groups = array<i64: 32, 1>, beta = 0.5 : f32, saturate}
      : tensor<64x8xui4> -> tensor<64x8xf8E5M2>
  return
}

// CHECK-LABEL: @others
func.func @others(%a: tensor<4x6xf32>, %b: tensor<1x6xf16>, %c: tensor<4x1xi8>, %s: tensor<f32>) {
  // CHECK: gpuprim.binary add %arg0, %arg1 rhs_scale(%arg3 : tensor<f32>) into(%arg0) : tensor<4x6xf32>, tensor<1x6xf16> -> tensor<4x6xf32>
  %0 = gpuprim.binary add %a, %b rhs_scale(%s : tensor<f32>) into(%a)
      : tensor<4x6xf32>, tensor<1x6xf16> -> tensor<4x6xf32>
  // CHECK: gpuprim.binary select %arg1, %arg1, %arg2 : tensor<1x6xf16>, tensor<1x6xf16>, tensor<4x1xi8> -> tensor<4x6xf32>
  %1 = gpuprim.binary select %b, %b, %c
      : tensor<1x6xf16>, tensor<1x6xf16>, tensor<4x1xi8> -> tensor<4x6xf32>
  // CHECK: gpuprim.sum %arg0, %arg0 into(%arg0) {scales = array<f32: 1.000000e+00, 2.000000e+00>}
  %2 = gpuprim.sum %a, %a into(%a) {scales = array<f32: 1.0, 2.0>}
      : tensor<4x6xf32>, tensor<4x6xf32> -> tensor<4x6xf32>
  // CHECK: gpuprim.shuffle %arg0 {axis = 1 : i64, backward, group_size = 2 : i64}
  %3 = gpuprim.shuffle %a {axis = 1, group_size = 2, backward} : tensor<4x6xf32> -> tensor<4x6xf32>
  // CHECK: gpuprim.eltwise relu %arg0 {alpha = 2.500000e-01 : f32}
  %4 = gpuprim.eltwise relu %a {alpha = 0.25 : f32} : tensor<4x6xf32> -> tensor<4x6xi8>
  // CHECK: gpuprim.prelu %arg0, %arg1 : tensor<4x6xf32>, tensor<1x6xf16> -> tensor<4x6xf32>
  %5 = gpuprim.prelu %a, %b : tensor<4x6xf32>, tensor<1x6xf16> -> tensor<4x6xf32>
  return
}

// CHECK-LABEL: @free_ops
func.func @free_ops(%words: tensor<?x4xi32>, %packed: tensor<2x4xi32>,
                    %blocked: tensor<?x19xf16, #gpuprim.layout<aB16b>>) {
  // CHECK: gpuprim.bitcast %arg0 : tensor<?x4xi32> -> tensor<?x32xui4>
  %0 = gpuprim.bitcast %words : tensor<?x4xi32> -> tensor<?x32xui4>
  // CHECK: gpuprim.bitcast %arg1 : tensor<2x4xi32> -> tensor<16x4xui4, #gpuprim.layout<Ab8a>>
  %1 = gpuprim.bitcast %packed : tensor<2x4xi32> -> tensor<16x4xui4, #gpuprim.layout<Ab8a>>
  // CHECK: gpuprim.to_physical %arg2 : {{.*}} -> tensor<?x2x16xf16>
  %2 = gpuprim.to_physical %blocked : tensor<?x19xf16, #gpuprim.layout<aB16b>> -> tensor<?x2x16xf16>
  // CHECK: gpuprim.from_physical %{{.*}} : tensor<?x2x16xf16> -> tensor<?x19xf16, #gpuprim.layout<aB16b>>
  %3 = gpuprim.from_physical %2 : tensor<?x2x16xf16> -> tensor<?x19xf16, #gpuprim.layout<aB16b>>
  return
}

// CHECK-LABEL: @fused
// CHECK: gpuprim.fused ins(%arg0 : tensor<8xf32>) outs(%arg1, %arg2 : tensor<8xui8>, tensor<8xf8E5M2>) maps [affine_map<(d0) -> (d0)>]
// CHECK: gpuprim.activation gelu_erf %{{.*}} : f32
// CHECK: gpuprim.convert unsigned %{{.*}} : f32 to i8
// CHECK: gpuprim.index affine_map<(d0) -> (d0)>
// CHECK: gpuprim.stochastic_round %{{.*}}, %{{.*}}, %{{.*}} : f8E5M2
func.func @fused(%x: tensor<8xf32>, %a: tensor<8xui8>, %b: tensor<8xf8E5M2>) {
  %r:2 = gpuprim.fused ins(%x : tensor<8xf32>) outs(%a, %b : tensor<8xui8>, tensor<8xf8E5M2>)
      maps [affine_map<(d0) -> (d0)>] {
  ^bb0(%value: f32):
    %y = gpuprim.activation gelu_erf %value : f32
    %byte = gpuprim.convert unsigned %y : f32 to i8
    %seed = arith.constant 7 : i32
    %position = gpuprim.index affine_map<(d0) -> (d0)>
    %fp8 = gpuprim.stochastic_round %y, %seed, %position : f8E5M2
    gpuprim.yield %byte, %fp8 : i8, f8E5M2
  } -> tensor<8xui8>, tensor<8xf8E5M2>
  return
}
