// Control flow and types at the edge of a run give what upstream alone gives.
// RUN: %{bufferize} %s | %{finish} | %{run} | %{values} > %t.expected
// RUN: gpuprim-opt %s --gpuprim-pipeline=target=xe-hpc \
// RUN:   | %{bufferize} | %{finish} | %{run} 2> %t.counts | %{values} | diff %t.expected -
// RUN: grep 'unfreed=0' %t.counts

!row = tensor<4xi32>
#each = affine_map<(i) -> (i)>
func.func private @printMemrefI32(tensor<*xi32> {bufferization.access = "read"})

func.func @print(%x: !row) {
  %any = tensor.cast %x : !row to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}

// The block that reads %square comes first in the text.
func.func @branches(%x: !row) {
  cf.br ^make
^use:
  %sum = linalg.add ins(%square, %x : !row, !row) outs(%x : !row) -> !row
  call @print(%sum) : (!row) -> ()
  return
^make:
  %empty = tensor.empty() : !row
  %square = linalg.mul ins(%x, %x : !row, !row) outs(%empty : !row) -> !row
  cf.br ^use
}

// The host reads an i1 of ours, and we read a scalar of the host's.
func.func @while(%x: !row, %limit: i32) {
  %c0 = arith.constant 0 : index
  %r = scf.while (%state = %x) : (!row) -> !row {
    %empty = tensor.empty() : tensor<4xi1>
    %small = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
        ins(%state : !row) outs(%empty : tensor<4xi1>) {
    ^bb0(%value: i32, %old: i1):
      %below = arith.cmpi slt, %value, %limit : i32
      linalg.yield %below : i1
    } -> tensor<4xi1>
    %goes = tensor.extract %small[%c0] : tensor<4xi1>
    scf.condition(%goes) %state : !row
  } do {
  ^bb0(%state: !row):
    %twice = linalg.add ins(%state, %state : !row, !row) outs(%state : !row) -> !row
    scf.yield %twice : !row
  }
  call @print(%r) : (!row) -> ()
  return
}

// Each step writes one window of the tensor that the loop carries.
func.func @windows(%x: !row) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %r = scf.for %i = %c0 to %c4 step %c2 iter_args(%state = %x) -> !row {
    %pair = tensor.extract_slice %x[%i] [2] [1] : !row to tensor<2xi32>
    %empty = tensor.empty() : tensor<2xi32>
    %square = linalg.mul ins(%pair, %pair : tensor<2xi32>, tensor<2xi32>) outs(%empty : tensor<2xi32>) -> tensor<2xi32>
    %next = tensor.insert_slice %square into %state[%i] [2] [1] : tensor<2xi32> into !row
    scf.yield %next : !row
  }
  call @print(%r) : (!row) -> ()
  return
}

// The host reads one result in two shapes, and a weight that is a resource.
func.func @reshapes(%x: !row) {
  %weights = arith.constant dense_resource<weights> : !row
  %sum = linalg.add ins(%x, %weights : !row, !row) outs(%x : !row) -> !row
  %matrix = tensor.expand_shape %sum [[0, 1]] output_shape [2, 2] : !row into tensor<2x2xi32>
  %other = linalg.sub ins(%x, %weights : !row, !row) outs(%x : !row) -> !row
  %product = linalg.matmul ins(%matrix, %matrix : tensor<2x2xi32>, tensor<2x2xi32>) outs(%matrix : tensor<2x2xi32>) -> tensor<2x2xi32>
  %flat = tensor.collapse_shape %product [[0, 1]] : tensor<2x2xi32> into !row
  %all = linalg.mul ins(%flat, %other : !row, !row) outs(%x : !row) -> !row
  call @print(%sum) : (!row) -> ()
  call @print(%all) : (!row) -> ()
  return
}

func.func @main() {
  %x = arith.constant dense<[1, 2, 3, 4]> : !row
  %limit = arith.constant 10 : i32
  call @branches(%x) : (!row) -> ()
  call @while(%x, %limit) : (!row, i32) -> ()
  call @windows(%x) : (!row) -> ()
  call @reshapes(%x) : (!row) -> ()
  return
}

{-# dialect_resources: {builtin: {weights: "0x0400000005000000060000000700000008000000"}} #-}
