// Bytes that the host reaches by two names hold what upstream alone puts there.
// DEFINE: %{bufferize-loops} = mlir-opt --one-shot-bufferize='bufferize-function-boundaries allow-return-allocs-from-loops'
// RUN: %{bufferize-loops} %s | %{finish} | %{run} | %{values} > %t.expected
// RUN: gpuprim-opt %s --gpuprim-pipeline=target=xe-hpc \
// RUN:   | %{bufferize-loops} | %{finish} | %{run} | %{values} | diff %t.expected -

!t = tensor<2x2xi32>
!m = memref<2x2xi32>
!turned = memref<2x2xi32, strided<[1, 2]>>
memref.global "private" @global : !m = dense<0>
func.func private @printMemrefI32(tensor<*xi32>)

func.func @print(%x: !t) {
  %any = tensor.cast %x : !t to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}

func.func @same(%m: !m) -> !m {
  return %m : !m
}

// Each load must see the store before it, which names the memref otherwise.
func.func @loads_after_stores(%x: !t, %true: i1) -> (!t, !t, !t, !t) {
  %m = memref.get_global @global : !m
  %other = memref.alloc() : !m
  %transposed = memref.transpose %m (i, j) -> (j, i) : !m to !turned
  %again = memref.get_global @global : !m
  %selected = arith.select %true, %m, %other : !m
  %returned = call @same(%m) : (!m) -> !m

  %0 = linalg.add ins(%x, %x : !t, !t) outs(%x : !t) -> !t
  bufferization.materialize_in_destination %0 in writable %m : (!t, !m) -> ()
  %a = bufferization.to_tensor %transposed restrict : !turned to !t
  %1 = linalg.add ins(%a, %x : !t, !t) outs(%x : !t) -> !t
  bufferization.materialize_in_destination %1 in writable %m : (!t, !m) -> ()
  %b = bufferization.to_tensor %again restrict : !m to !t
  %2 = linalg.add ins(%b, %x : !t, !t) outs(%x : !t) -> !t
  bufferization.materialize_in_destination %2 in writable %m : (!t, !m) -> ()
  %c = bufferization.to_tensor %selected restrict : !m to !t
  %3 = linalg.add ins(%c, %x : !t, !t) outs(%x : !t) -> !t
  bufferization.materialize_in_destination %3 in writable %m : (!t, !m) -> ()
  %d = bufferization.to_tensor %returned restrict : !m to !t
  %4 = linalg.add ins(%d, %x : !t, !t) outs(%x : !t) -> !t
  return %1, %2, %3, %4 : !t, !t, !t, !t
}

func.func @twice(%x: !t) -> (!t, !t) {
  %product = linalg.matmul ins(%x, %x : !t, !t) outs(%x : !t) -> !t
  return %product, %product : !t, !t
}

// Upstream does not see that the results are one, so the copies must stay.
func.func @written_copies(%x: !t) {
  %c0 = arith.constant 0 : index
  %mark = arith.constant 99 : i32
  %row = arith.constant dense<77> : tensor<1x2xi32>
  %empty = tensor.empty() : !t
  %other = tensor.empty() : !t
  %one:2 = call @twice(%x) : (!t) -> (!t, !t)
  %copy = linalg.copy ins(%one#1 : !t) outs(%empty : !t) -> !t
  %marked = tensor.insert %mark into %copy[%c0, %c0] : !t
  call @print(%marked) : (!t) -> ()
  call @print(%one#0) : (!t) -> ()
  %two:2 = call @twice(%x) : (!t) -> (!t, !t)
  %second = linalg.copy ins(%two#1 : !t) outs(%other : !t) -> !t
  %updated = tensor.insert_slice %row into %second[0, 0] [1, 2] [1, 1] : tensor<1x2xi32> into !t
  call @print(%updated) : (!t) -> ()
  call @print(%two#0) : (!t) -> ()
  return
}

// From the second step on, %a is %y, which must not be overwritten.
func.func @restarted(%x: !t, %y: !t) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r:2 = scf.while (%i = %c0, %a = %x) : (index, !t) -> (index, !t) {
    %empty = tensor.empty() : !t
    %sum = linalg.add ins(%a, %a : !t, !t) outs(%empty : !t) -> !t
    %more = arith.cmpi slt, %i, %c3 : index
    scf.condition(%more) %i, %sum : index, !t
  } do {
  ^bb0(%j: index, %b: !t):
    %next = arith.addi %j, %c1 : index
    scf.yield %next, %y : index, !t
  }
  return %r#1 : !t
}

// Here the host's own op overwrites %a, so it must be a copy of %y.
func.func @restarted_from_a_copy(%x: !t, %y: !t) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %ones = arith.constant dense<1> : !t
  %r:2 = scf.while (%i = %c0, %a = %x) : (index, !t) -> (index, !t) {
    %sum = linalg.matmul ins(%ones, %ones : !t, !t) outs(%a : !t) -> !t
    %more = arith.cmpi slt, %i, %c3 : index
    scf.condition(%more) %i, %sum : index, !t
  } do {
  ^bb0(%j: index, %b: !t):
    %next = arith.addi %j, %c1 : index
    %copy = linalg.copy ins(%y : !t) outs(%b : !t) -> !t
    scf.yield %next, %copy : index, !t
  }
  return %r#1 : !t
}

// The product lies in the buffer that the sum would be copied to.
func.func @crossed(%x: !t, %y: !t) -> (!t, !t) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x, %b = %y) -> (!t, !t) {
    %product = linalg.matmul ins(%x, %a : !t, !t) outs(%b : !t) -> !t
    %sum = linalg.add ins(%a, %b : !t, !t) outs(%a : !t) -> !t
    scf.yield %product, %sum : !t, !t
  }
  return %r#0, %r#1 : !t, !t
}

// The inner loop's buffer is the constant's, and must not be written.
func.func @yields_a_constant(%x: !t, %y: !t) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x) -> !t {
    %inner = scf.for %j = %c0 to %c3 step %c1 iter_args(%b = %a) -> !t {
      %empty = tensor.empty() : !t
      %sum = linalg.add ins(%b, %y : !t, !t) outs(%empty : !t) -> !t
      scf.yield %sum : !t
    }
    func.call @print(%inner) : (!t) -> ()
    %constant = arith.constant dense<3> : !t
    scf.yield %constant : !t
  }
  return %r : !t
}

func.func @main() {
  %true = arith.constant true
  %x = arith.constant dense<[[1, 2], [3, 4]]> : !t
  %y = arith.constant dense<[[5, 6], [7, 8]]> : !t
  %loaded:4 = call @loads_after_stores(%x, %true) : (!t, i1) -> (!t, !t, !t, !t)
  call @print(%loaded#0) : (!t) -> ()
  call @print(%loaded#1) : (!t) -> ()
  call @print(%loaded#2) : (!t) -> ()
  call @print(%loaded#3) : (!t) -> ()
  call @written_copies(%x) : (!t) -> ()
  %0 = call @restarted(%x, %y) : (!t, !t) -> !t
  call @print(%0) : (!t) -> ()
  %1 = call @restarted_from_a_copy(%x, %y) : (!t, !t) -> !t
  call @print(%1) : (!t) -> ()
  %2:2 = call @crossed(%x, %y) : (!t, !t) -> (!t, !t)
  call @print(%2#0) : (!t) -> ()
  call @print(%2#1) : (!t) -> ()
  %3 = call @yields_a_constant(%x, %y) : (!t, !t) -> !t
  call @print(%3) : (!t) -> ()
  return
}
