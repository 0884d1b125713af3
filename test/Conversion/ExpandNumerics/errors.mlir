// RUN: gpuprim-opt %s --split-input-file --verify-diagnostics --gpuprim-expand-numerics

gpu.module @kernels attributes {gpuprim.target = "xe-hpc"} {
  gpu.func @kernel(%x: f32) {
    // expected-error @+1 {{kernels have no arith.truncf on f6E2M3FN}}
    %y = arith.truncf %x : f32 to f6E2M3FN
    gpu.return
  }
}

// -----

gpu.module @kernels attributes {gpuprim.target = "xe-hpc"} {
  gpu.func @kernel(%x: f32) {
    // expected-error @+1 {{kernels round only to nearest even}}
    %y = arith.truncf %x toward_zero : f32 to bf16
    gpu.return
  }
}

// -----

gpu.module @kernels attributes {gpuprim.target = "xe-hpc"} {
  gpu.func @kernel(%x: vector<2xi8>) {
    // expected-error @+1 {{kernels have no vector.bitcast on i4}}
    %y = vector.bitcast %x : vector<2xi8> to vector<4xi4>
    gpu.return
  }
}

// -----

gpu.module @kernels attributes {gpuprim.target = "xe-hpc"} {
  // expected-error @+1 {{a kernel cannot take 'bf16'; pass its bits}}
  gpu.func @kernel(%x: bf16) {
    gpu.return
  }
}

// -----

gpu.module @kernels attributes {gpuprim.target = "xe-hpc"} {
  gpu.func @kernel(%x: f64) {
    // expected-error @+1 {{kernels have no math.sincos on f64}}
    %sine, %cosine = math.sincos %x : f64
    gpu.return
  }
}
