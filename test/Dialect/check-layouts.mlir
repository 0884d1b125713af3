// RUN: gpuprim-opt %s --gpuprim-check-layouts --split-input-file --verify-diagnostics

!blocked = tensor<?x19xf32, #gpuprim.layout<aB16b>>
func.func @physical_tensors_may_leave(%x: !blocked) -> (tensor<?x2x16xf32>, !blocked) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : !blocked
  %empty = tensor.empty(%rows) : !blocked
  %p = gpuprim.to_physical %x : !blocked -> tensor<?x2x16xf32>
  %r = arith.negf %p : tensor<?x2x16xf32>
  return %r, %empty : tensor<?x2x16xf32>, !blocked
}

// -----

!transposed = tensor<2x3xf32, #gpuprim.layout<ba>>
func.func @foreign_op(%x: !transposed) -> !transposed {
  // expected-error @below {{'arith.negf' op would ignore the layout of}}
  %r = arith.negf %x : !transposed
  return %r : !transposed
}

// -----

func.func private @the_hosts_own(tensor<*xf32>, tensor<4xf32, "sparse">) -> tensor<4xi128>

// -----

// expected-error @below {{argument 0 has a layout, so it must be a tensor}}
func.func private @nested(tuple<tensor<4xf32, #gpuprim.layout<a>>>)
