// Kernels know which of the host's run-time sizes are equal.
// DEFINE: %{all} = gpuprim-opt --gpuprim-pipeline=target=gen9 | %{bufferize} | %{finish} | %{run}
// RUN: cat %s | %{all} | FileCheck %s

// Equal sizes count once among a kernel's arguments, and each stride counts.
// RUN: %python %S/Inputs/long_sum.py 100 tensors | %{all} | grep -E '100, +200, +300'
// RUN: %python %S/Inputs/long_sum.py 30 memrefs | %{all} | grep -E '30, +60, +90'

func.func private @printMemrefI32(tensor<*xi32>)

// The column's stride is its extent too.
// CHECK: [2, 5, 8]
func.func @column(%x: tensor<?x?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xi32>
  %columns = tensor.dim %x, %c1 : tensor<?x?xi32>
  %square = arith.cmpi eq, %rows, %columns : index
  cf.assert %square, "not a square"
  %column = tensor.extract_slice %x[0, 1] [%rows, 1] [1, 1] : tensor<?x?xi32> to tensor<?xi32>
  return %column : tensor<?xi32>
}

// The reader's sizes are not those of the block that its producer is in.
// CHECK: [8, 20, 32]
func.func @nested(%x: tensor<?xi32>, %wanted: i1) -> (tensor<?xi32>, tensor<?xi32>) {
  %twice = arith.addi %x, %x : tensor<?xi32>
  %r = scf.if %wanted -> tensor<?xi32> {
    %sum = arith.addi %twice, %twice : tensor<?xi32>
    scf.yield %sum : tensor<?xi32>
  } else {
    scf.yield %x : tensor<?xi32>
  }
  return %r, %twice : tensor<?xi32>, tensor<?xi32>
}

func.func @main() {
  %values = arith.constant dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9]]> : tensor<3x3xi32>
  %x = tensor.cast %values : tensor<3x3xi32> to tensor<?x?xi32>
  %column = call @column(%x) : (tensor<?x?xi32>) -> tensor<?xi32>
  %any = tensor.cast %column : tensor<?xi32> to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  %again = call @column(%x) : (tensor<?x?xi32>) -> tensor<?xi32>
  %true = arith.constant true
  %nested:2 = call @nested(%again, %true) : (tensor<?xi32>, i1) -> (tensor<?xi32>, tensor<?xi32>)
  %sums = tensor.cast %nested#0 : tensor<?xi32> to tensor<*xi32>
  call @printMemrefI32(%sums) : (tensor<*xi32>) -> ()
  return
}
