// The matmul runs on the CPU, and the three ops after it in one kernel.

// RUN: example-opt %s --example-pipeline -o %t
// RUN: FileCheck %s --check-prefix=IR --implicit-check-not=gpu.launch_func < %t
// RUN: mlir-runner %t --entry-point-result=void --shared-libs=%{libraries} | FileCheck %s

// IR: gpu.launch_func

!t = tensor<2x2xf32>
func.func private @printMemrefF32(tensor<*xf32> {bufferization.access = "read"})

func.func @main() {
  %x = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !t
  %bias = arith.constant dense<[[-8.0, 1.0], [2.0, 3.0]]> : !t
  %zero = arith.constant dense<0.0> : !t
  %empty = tensor.empty() : !t

  %product = linalg.matmul ins(%x, %x : !t, !t) outs(%zero : !t) -> !t
  %turned = linalg.transpose ins(%product : !t) outs(%empty : !t) permutation = [1, 0]
  %biased = linalg.add ins(%turned, %bias : !t, !t) outs(%empty : !t) -> !t
  %positive = gpuprim.eltwise relu %biased {alpha = 0.5 : f32} : !t -> !t

  // CHECK: [-0.5, 16]
  // CHECK-NEXT: [12, 25]
  %any = tensor.cast %positive : !t to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}
