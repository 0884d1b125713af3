// RUN: gpuprim-opt %s --split-input-file --gpuprim-decompose --gpuprim-fuse \
// RUN:   --gpuprim-assign-buffers --convert-gpuprim-to-gpu=target=xe-hpc | FileCheck %s

// CHECK-LABEL: func @same_layout
// CHECK: gpuprim.launch @gpuprim_kernels::@kernel0
// CHECK: gpu.func @kernel0
// CHECK-NOT: workgroup(
// CHECK: gpuprim.load {{.*}} align 16 : vector<4xi32>
// CHECK-NOT: gpu.barrier
// CHECK: gpuprim.store {{.*}} align 16 : vector<4xi32>
func.func @same_layout(%x: tensor<4096x4096xf16>) -> tensor<4096x4096xbf16> {
  %y = gpuprim.reorder %x : tensor<4096x4096xf16> -> tensor<4096x4096xbf16>
  return %y : tensor<4096x4096xbf16>
}

// -----

// Rows that start inside a word are realigned across the sub-group.
// CHECK-LABEL: func @odd_transpose
// CHECK: gpu.func @kernel0({{.*}}) workgroup(
// CHECK: gpuprim.load {{.*}} align 16 : vector<4xi32>, {{.*}}global
// CHECK: gpu.shuffle down
// CHECK: gpu.barrier
// CHECK-NOT: gpu.barrier
// CHECK: gpuprim.store {{.*}} align 16 : vector<4xi32>, {{.*}}global
!columns = tensor<4001x5003xi8, #gpuprim.layout<ba>>
func.func @odd_transpose(%x: tensor<4001x5003xi8>) -> !columns {
  %y = gpuprim.reorder %x : tensor<4001x5003xi8> -> !columns
  return %y : !columns
}

// -----

// CHECK-LABEL: func @equal_kernels
// CHECK-COUNT-2: gpuprim.launch @gpuprim_kernels::@kernel0
// CHECK: gpu.func @kernel0
// CHECK-NOT: gpu.func
func.func @equal_kernels(%a: tensor<999xf32>) -> tensor<999xf16> {
  %x = gpuprim.reorder %a : tensor<999xf32> -> tensor<999xf16>
  return %x : tensor<999xf16>
}
func.func @again(%b: tensor<999xf32>) -> tensor<999xf16> {
  %y = gpuprim.reorder %b : tensor<999xf32> -> tensor<999xf16>
  return %y : tensor<999xf16>
}

// -----

// One kernel with 32-bit offsets, and one for buffers beyond their reach.
// CHECK-LABEL: func @dynamic_length
// CHECK: gpuprim.launch @gpuprim_kernels::@kernel0 {{.*}} if({{.*}} i32) {
// CHECK: gpuprim.launch @gpuprim_kernels::@kernel1 {{.*}} if({{.*}} i64) {
// CHECK: gpu.func @kernel0
// CHECK-NOT: gpuprim.large_buffers
// CHECK: gpu.func @kernel1
// CHECK-SAME: gpuprim.large_buffers
func.func @dynamic_length(%x: tensor<?xf32>) -> tensor<?xf16> {
  %y = gpuprim.reorder %x : tensor<?xf32> -> tensor<?xf16>
  return %y : tensor<?xf16>
}
