// A size that wraps around is caught before any launch.
// RUN: gpuprim-opt %s --gpuprim-pipeline=target=xe-hpc | %{bufferize} | %{finish} -o %t.mlir
// RUN: %{run} %t.mlir -e fits | FileCheck %s
// RUN: not --crash stdbuf -oL %{run} %t.mlir -e wraps | FileCheck %s --check-prefix=WRAPS
// RUN: not --crash stdbuf -oL %{run} %t.mlir -e tooManyGroups | FileCheck %s --check-prefix=GROUPS

// CHECK: {{\[}}[2,   2],
// CHECK-NEXT: [2,   2]]
// WRAPS: gpuprim: a tensor's size overflows 64 bits
// GROUPS: gpuprim: a launch has more than {{[0-9]+}} work-groups

func.func private @printMemrefF32(tensor<*xf32>)

func.func @printRoots(%n: index) attributes {no_inline} {
  %four = arith.constant dense<4.0> : tensor<f32>
  %empty = tensor.empty(%n, %n) : tensor<?x?xf32>
  %fours = linalg.broadcast ins(%four : tensor<f32>) outs(%empty : tensor<?x?xf32>) dimensions = [0, 1]
  %roots = gpuprim.eltwise sqrt %fours : tensor<?x?xf32> -> tensor<?x?xf32>
  %any = tensor.cast %roots : tensor<?x?xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

func.func @fits() {
  %n = arith.constant 2 : index
  call @printRoots(%n) : (index) -> ()
  return
}

!huge = memref<35184372088832xf32>
func.func @tooManyGroups() {
  %begun = gpu.wait async
  %small, %done = gpu.alloc async [%begun] () : memref<16xf32>
  gpu.wait [%done]
  %m = memref.reinterpret_cast %small to offset: [0], sizes: [35184372088832], strides: [1] : memref<16xf32> to !huge
  %x = bufferization.to_tensor %m restrict writable : !huge to tensor<35184372088832xf32>
  %y = math.absf %x : tensor<35184372088832xf32>
  bufferization.materialize_in_destination %y in writable %m : (tensor<35184372088832xf32>, !huge) -> ()
  return
}

func.func @wraps() {
  %n = arith.constant 0x100000000 : index
  call @printRoots(%n) : (index) -> ()
  return
}
