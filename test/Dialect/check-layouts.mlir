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

// expected-error @below {{argument 0 must have a rank}}
func.func private @unranked(tensor<*xf32>)

// -----

// expected-error @below {{result 0 has invalid type 'tensor<4xi128>': gpuprim has no element type 'i128'}}
func.func private @wrong_element() -> tensor<4xi128>

// -----

// expected-error @below {{the encoding must be a #gpuprim.layout}}
func.func private @foreign_encoding(tensor<4xf32, "sparse">)
