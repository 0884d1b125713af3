// A size that wraps around is caught before any launch.
// RUN: gpuprim-opt %s --gpuprim-pipeline=target=xe-hpc | %{bufferize} | %{finish} -o %t.mlir
// RUN: %{run} %t.mlir -e fits | FileCheck %s
// RUN: not --crash stdbuf -oL %{run} %t.mlir -e wraps | FileCheck %s --check-prefix=WRAPS

// CHECK: {{\[}}[2,   2],
// CHECK-NEXT: [2,   2]]
// WRAPS: gpuprim: a tensor's size overflows 64 bits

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

func.func @wraps() {
  %n = arith.constant 0x100000000 : index
  call @printRoots(%n) : (index) -> ()
  return
}
