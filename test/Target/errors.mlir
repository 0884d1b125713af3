// RUN: gpuprim-opt %s --split-input-file --verify-diagnostics --gpuprim-serialize-kernels

// expected-error @+1 {{unknown target 'xe9'}}
gpu.module @kernels attributes {gpuprim.target = "xe9"} {
}

// -----

gpu.module @kernels attributes {gpuprim.target = "xe-lp"} {
  // expected-error @+1 {{this computes in f64, which target 'xe-lp' lacks}}
  gpu.func @kernel(%n: i32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, gpuprim.sub_group_size = 32 : i32} {
    %x = arith.sitofp %n : i32 to f64
    gpu.return
  }
}

// -----

gpu.module @kernels attributes {gpuprim.target = "sm_90"} {
  // expected-error @+1 {{PTX has sub-groups of 32, but the kernel assumes 16}}
  gpu.func @kernel() kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, gpuprim.sub_group_size = 16 : i32} {
    gpu.return
  }
}

// -----

gpu.module @kernels attributes {gpuprim.target = "sm_90"} {
  // expected-error @+1 {{a kernel takes global i8 buffers, i32 and i64, but argument 0 is 'f32'}}
  gpu.func @kernel(%x: f32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, gpuprim.sub_group_size = 32 : i32} {
    gpu.return
  }
}

// -----

gpu.module @kernels attributes {gpuprim.target = "sm_90"} {
  gpu.func @kernel(%n: i32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, gpuprim.sub_group_size = 32 : i32} {
    %x = arith.sitofp %n : i32 to f32
    // expected-error @+1 {{'math.acos' op is not supported in a kernel}}
    %y = math.acos %x : f32
    gpu.return
  }
}

// -----

gpu.module @kernels attributes {gpuprim.target = "sm_90"} {
  gpu.func @kernel(%n: i32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, gpuprim.sub_group_size = 32 : i32} {
    // expected-error @+1 {{has type 'i128', but a kernel holds only}}
    %x = arith.extui %n : i32 to i128
    gpu.return
  }
}

// -----

gpu.module @kernels attributes {gpuprim.target = "xe-hpc"} {
  gpu.func @kernel(%n: i32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, gpuprim.sub_group_size = 32 : i32} {
    // expected-error @+1 {{has type 'vector<32xi32>', but a kernel holds only}}
    %x = vector.broadcast %n : i32 to vector<32xi32>
    gpu.return
  }
}

// -----

gpu.module @kernels attributes {gpuprim.target = "xe-hpc"} {
  gpu.func @kernel(%n: i32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, gpuprim.sub_group_size = 32 : i32} {
    %half = arith.constant 16 : i32
    // expected-error @+1 {{'gpu.shuffle' op is not supported in a kernel}}
    %x, %valid = gpu.shuffle xor %n, %n, %half : i32
    gpu.return
  }
}

// -----

gpu.module @kernels attributes {gpuprim.target = "xe-hpc"} {
  // expected-error @+1 {{a kernel needs a 'known_block_size' of N, 1, 1}}
  gpu.func @kernel() kernel {
    gpu.return
  }
}

// -----

gpu.module @kernels attributes {gpuprim.target = "xe-hpc"} {
  gpu.func @kernel(%n: i32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, gpuprim.sub_group_size = 32 : i32} {
    %bit = arith.trunci %n : i32 to i1
    // expected-error @+1 {{'scf.for' op is not supported in a kernel in this form, on 'i1'}}
    scf.for %i = %bit to %bit step %bit : i1 {
      gpu.barrier
    }
    gpu.return
  }
}

// -----

!global = memref<?xi8, #gpu.address_space<global>>
gpu.module @kernels attributes {gpuprim.target = "sm_90"} {
  gpu.func @kernel(%dst: !global, %n: i32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, gpuprim.sub_group_size = 32 : i32} {
    // expected-error @+1 {{'gpuprim.store' op is not supported in a kernel in this form}}
    gpuprim.store %n, %dst[%n : i32] align 8589934592 : i32, !global
    gpu.return
  }
}
