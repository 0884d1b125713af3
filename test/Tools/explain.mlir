// RUN: gpuprim-compile %s --target=xe-hpc --explain | FileCheck %s

// Ops that move no data of their own are named too, whatever their location.
// CHECK-LABEL: function @chain
// CHECK:      fusion 1
// CHECK-NEXT:   gpuprim.shuffle at model.py:3
// CHECK-NEXT:   linalg.transpose at model.py:3
// CHECK-NEXT:   gpuprim.eltwise abs{{$}}
// CHECK-NEXT:   input 0 is argument 0, tensor<64x48xf32>, 12288 B
// CHECK-NEXT:   output is result 0, tensor<48x64xf16>, 6144 B
// CHECK-NEXT: launch gpuprim_kernel{{[0-9]+}} runs fusion 1
func.func @chain(%x: tensor<64x48xf32>) -> tensor<48x64xf16> {
  %0 = gpuprim.shuffle %x {axis = 0, group_size = 2}
      : tensor<64x48xf32> -> tensor<64x48xf32> loc("model.py":3:1)
  %empty = tensor.empty() : tensor<48x64xf32>
  %1 = linalg.transpose ins(%0 : tensor<64x48xf32>) outs(%empty : tensor<48x64xf32>)
      permutation = [1, 0] loc("model.py":3:1)
  %2 = gpuprim.eltwise abs %1 : tensor<48x64xf32> -> tensor<48x64xf16> loc(unknown)
  return %2 : tensor<48x64xf16>
}

// CHECK-LABEL: function @layouts
// CHECK:      input 0 is argument 0
// CHECK-NEXT:   offsets of the elements, with a,c down and d across:
// CHECK-NEXT:     0,0 | 3 5 7
// CHECK-NEXT:     0,1 | 11 13 15
// CHECK-NEXT:     1,0 | 23 25 27
// CHECK-NEXT:     1,1 | 31 33 35
// CHECK-NEXT: output is result 0
// CHECK-NEXT: launch
!view = tensor<2x1x2x3xf32, #gpuprim.layout<abcd, strides = [20, 20, 8, 2], offset = 3>>
func.func @layouts(%x: !view) -> tensor<2x1x2x3xf32> {
  %0 = gpuprim.reorder %x : !view -> tensor<2x1x2x3xf32>
  return %0 : tensor<2x1x2x3xf32>
}

// CHECK-LABEL: function @large
// CHECK:      offsets in the first block, with a down and b across:
// CHECK-NEXT:   0 | 0 1 4 5
// CHECK-NEXT:   1 | 2 3 6 7
// CHECK-NOT:  the work-item that stores
!blocked = tensor<1024x1024xf32, #gpuprim.layout<AB2b2a2b>>
func.func @large(%x: tensor<1024x1024xf32>) -> !blocked {
  %0 = gpuprim.reorder %x : tensor<1024x1024xf32> -> !blocked
  return %0 : !blocked
}

// Variants share one description.
// CHECK-LABEL: function @dynamic
// CHECK:     fusion 1
// CHECK:     variant {{.*}} runs fusion 1
// CHECK-NOT: input 0 is
// CHECK:     variant {{.*}} runs fusion 1
func.func @dynamic(%x: tensor<?x?xf32>) -> tensor<?x?xf32, #gpuprim.layout<ba>> {
  %0 = gpuprim.reorder %x : tensor<?x?xf32> -> tensor<?x?xf32, #gpuprim.layout<ba>>
  return %0 : tensor<?x?xf32, #gpuprim.layout<ba>>
}

// CHECK-LABEL: function @independent
// CHECK: fusion 1
// CHECK: fusion 2
// CHECK: launch {{.*}} runs fusions 1, 2
func.func @independent(%x: tensor<99xf32>, %y: tensor<7x9xf16>) -> (tensor<99xi8>, tensor<7x9xf32>) {
  %0 = gpuprim.reorder %x : tensor<99xf32> -> tensor<99xi8>
  %1 = gpuprim.reorder %y : tensor<7x9xf16> -> tensor<7x9xf32>
  return %0, %1 : tensor<99xi8>, tensor<7x9xf32>
}

// CHECK-LABEL: function @identity
// CHECK:      fusion 1
// CHECK-NEXT:   a copy that puts a result in its own buffer
func.func @identity(%x: tensor<8xf32>) -> tensor<8xf32> {
  return %x : tensor<8xf32>
}
