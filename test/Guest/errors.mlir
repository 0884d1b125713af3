// RUN: gpuprim-opt %s --gpuprim-pipeline=target=xe-hpc --split-input-file --verify-diagnostics

func.func private @beside()
module {
  func.func @nested(%x: tensor<4xf32>) -> tensor<4xf16> {
    // expected-error @below {{this is in a nested module; run gpuprim's pipeline on that one}}
    %r = gpuprim.reorder %x : tensor<4xf32> -> tensor<4xf16>
    return %r : tensor<4xf16>
  }
}

// -----

// expected-error @below {{argument 0 must be tied to one of the function's 1 results}}
func.func @tie(%x: tensor<4xf32> {gpuprim.tied = 1}) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}

// -----

func.func @dim(%x: tensor<?x?xf32, #gpuprim.layout<ba>>, %i: index) -> index {
  // expected-error @below {{needs a constant index below the rank}}
  %r = tensor.dim %x, %i : tensor<?x?xf32, #gpuprim.layout<ba>>
  return %r : index
}
