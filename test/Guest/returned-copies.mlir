// A cancelled copy that a function returns still has bytes of its own.
// RUN: %{bufferize} %s | %{finish} | %{run} | %{values} > %t.expected
// RUN: gpuprim-opt %s --gpuprim-pipeline=target=xe-hpc -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: %{bufferize} %t.mlir | %{finish} | %{run} | %{values} | diff %t.expected -

!t = tensor<2x2xf32>
!m = memref<2x2xf32>
func.func private @printMemrefF32(tensor<*xf32>)

// CHECK-LABEL: func @there_and_back
// CHECK-NOT: call
// CHECK: return
func.func @there_and_back(%x: !t) -> !t {
  %empty = tensor.empty() : !t
  %other = tensor.empty() : !t
  %there = linalg.transpose ins(%x : !t) outs(%empty : !t) permutation = [1, 0]
  %back = linalg.transpose ins(%there : !t) outs(%other : !t) permutation = [1, 0]
  return %back : !t
}

// CHECK-LABEL: func @renamed
// CHECK-NOT: gpuprim_run
// CHECK: return
func.func @renamed(%x: !t) -> tensor<2x1x2xf32> {
  %empty = tensor.empty() : tensor<2x1x2xf32>
  %wide = linalg.broadcast ins(%x : !t) outs(%empty : tensor<2x1x2xf32>) dimensions = [1]
  return %wide : tensor<2x1x2xf32>
}

func.func @snapshot(%m: !m) -> !t {
  %x = bufferization.to_tensor %m restrict : !m to !t
  %empty = tensor.empty() : !t
  %copy = linalg.copy ins(%x : !t) outs(%empty : !t) -> !t
  return %copy : !t
}

func.func @print(%x: !t) {
  %any = tensor.cast %x : !t to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

func.func @main() {
  %before = arith.constant 1.0 : f32
  %after = arith.constant 2.0 : f32
  %m = memref.alloc() : !m
  linalg.fill ins(%before : f32) outs(%m : !m)
  %x = bufferization.to_tensor %m restrict : !m to !t
  %first = call @there_and_back(%x) : (!t) -> !t
  %second = call @snapshot(%m) : (!m) -> !t
  %third = call @renamed(%x) : (!t) -> tensor<2x1x2xf32>
  linalg.fill ins(%after : f32) outs(%m : !m)
  call @print(%first) : (!t) -> ()
  call @print(%second) : (!t) -> ()
  %flat = tensor.collapse_shape %third [[0, 1], [2]] : tensor<2x1x2xf32> into !t
  call @print(%flat) : (!t) -> ()
  return
}
