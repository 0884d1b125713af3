// RUN: gpuprim-opt %s --gpuprim-decompose --gpuprim-assign-buffers \
// RUN:   --convert-gpuprim-to-gpu=target=xe-lp --verify-diagnostics
// RUN: not gpuprim-opt %s --gpuprim-decompose --convert-gpuprim-to-gpu=target=xe-hpc 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNPLACED
// RUN: not gpuprim-opt %s --convert-gpuprim-to-gpu=target=xe9 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNKNOWN

// UNPLACED: run gpuprim-assign-buffers first
// UNKNOWN: unknown target 'xe9'; the targets are gen9,

func.func @needs_f64(%x: tensor<8xf64>) -> tensor<8xf32> {
  // expected-error @below {{target xe-lp has no f64, which 'tensor<8xf64>' needs}}
  %y = gpuprim.reorder %x : tensor<8xf64> -> tensor<8xf32>
  return %y : tensor<8xf32>
}
