// RUN: gpuprim-opt %s --canonicalize | FileCheck %s

!plain = tensor<4x6xf32>
!transposed = tensor<4x6xf32, #gpuprim.layout<ba>>
!compensated = tensor<4x6xi8, #gpuprim.layout<ab, compensation = [s8s8 : 1]>>

// CHECK-LABEL: @copies_fold
// CHECK-NEXT: return %arg0
func.func @copies_fold(%x: !plain) -> !plain {
  %0 = gpuprim.reorder %x : !plain -> !plain
  %1 = gpuprim.shuffle %0 {axis = 1, group_size = 1} : !plain -> !plain
  %2 = gpuprim.shuffle %1 {axis = 1, group_size = 6} : !plain -> !plain
  %3 = gpuprim.bitcast %2 : !plain -> !plain
  return %3 : !plain
}

// CHECK-LABEL: @inverses_fold
// CHECK-NEXT: return %arg0
func.func @inverses_fold(%x: !transposed) -> !transposed {
  %0 = gpuprim.to_physical %x : !transposed -> tensor<6x4xf32>
  %1 = gpuprim.from_physical %0 : tensor<6x4xf32> -> !transposed
  %2 = gpuprim.shuffle %1 {axis = 1, group_size = 2} : !transposed -> !plain
  %3 = gpuprim.shuffle %2 {axis = 1, group_size = 2, backward} : !plain -> !transposed
  return %3 : !transposed
}

// CHECK-LABEL: @near_copies_stay
// CHECK-COUNT-4: gpuprim.reorder
// CHECK-COUNT-2: gpuprim.shuffle
func.func @near_copies_stay(%x: !plain, %old: !plain, %s: tensor<f32>, %w: !compensated)
    -> (!transposed, !plain, !plain, !compensated, !plain) {
  %0 = gpuprim.reorder %x : !plain -> !transposed
  %1 = gpuprim.reorder %x src_scale(%s : tensor<f32>) : !plain -> !plain
  %2 = gpuprim.reorder %x into(%old) : !plain -> !plain
  %3 = gpuprim.reorder %w : !compensated -> !compensated
  %4 = gpuprim.shuffle %x {axis = 1, group_size = 2} : !plain -> !plain
  %5 = gpuprim.shuffle %4 {axis = 1, group_size = 2} : !plain -> !plain
  return %0, %1, %2, %3, %5 : !transposed, !plain, !plain, !compensated, !plain
}
