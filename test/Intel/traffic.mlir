// RUN: gpuprim-compile %s --target=xe-hpc --explain | FileCheck %s
// RUN: gpuprim-opt %s --gpuprim-pipeline=target=xe-hpc | not grep interior

// A message of 16 work-items moves 256 bytes, which are 4 lines.
// CHECK-LABEL: function @aligned
// CHECK: input 0: [[#M:]] messages of 16 B a work-item,
// CHECK-SAME: [[#mul(M, 256)]] useful B,
// CHECK-SAME: lines by message [[#mul(M, 4)]] (fewest [[#mul(M, 4)]]), by tile [[#mul(M, 4)]] (fewest [[#mul(M, 4)]])
func.func @aligned(%a: tensor<1048576xf32>) -> tensor<1048576xf32> {
  %r = gpuprim.eltwise relu %a : tensor<1048576xf32> -> tensor<1048576xf32>
  return %r : tensor<1048576xf32>
}

// 16 bytes into a line, they touch 5.
// CHECK-LABEL: function @shifted
// CHECK: input 0: [[#M:]] messages of 16 B a work-item,
// CHECK-SAME: [[#mul(M, 256)]] useful B,
// CHECK-SAME: lines by message [[#mul(M, 5)]] (fewest [[#mul(M, 4)]])
!shifted = tensor<1048576xf32, #gpuprim.layout<a, strides = [1], offset = 4>>
func.func @shifted(%a: !shifted) -> tensor<1048576xf32> {
  %r = gpuprim.reorder %a : !shifted -> tensor<1048576xf32>
  return %r : tensor<1048576xf32>
}

// 28 cache lines are not cut into pieces that share some of them.
// CHECK-LABEL: function @tiny
// CHECK: in [[#T:]] interior tiles
// CHECK-COUNT-2: by tile [[#mul(T, 28)]] (fewest [[#mul(T, 28)]])
!blocked = tensor<64x7xf32, #gpuprim.layout<Ab16a>>
func.func @tiny(%a: tensor<64x7xf32>) -> !blocked {
  %r = gpuprim.reorder %a : tensor<64x7xf32> -> !blocked
  return %r : !blocked
}

// CHECK-LABEL: function @dynamic
// CHECK-NOT: interior
func.func @dynamic(%a: tensor<?xf32>) -> tensor<?xf32> {
  %r = gpuprim.eltwise relu %a : tensor<?xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}
