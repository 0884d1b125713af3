// A module with nothing for gpuprim needs no GPU.

// RUN: example-opt %s --example-pipeline | FileCheck %s --implicit-check-not=gpu.binary

// CHECK-LABEL: llvm.func @total
// CHECK: llvm.fadd
func.func @total(%x: tensor<8xf32>, %start: tensor<f32>) -> tensor<f32> {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<8xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %sum : tensor<f32>
}
