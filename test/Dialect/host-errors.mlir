// RUN: gpuprim-opt %s --split-input-file --verify-diagnostics

func.func @alignment(%buffer: memref<?xi8>, %n: index) {
  // expected-error @+1 {{alignment must be a power of two, but is 3}}
  %view = gpuprim.view %buffer[%n] {alignment = 3} : tensor<4xf32>
  return
}

// -----

func.func @sizes(%buffer: memref<?xi8>, %n: index) {
  // expected-error @+1 {{needs a size for each of the type's 2 dynamic dims, but has 1}}
  %view = gpuprim.view %buffer[%n] sizes(%n) {alignment = 4} : tensor<?x?xf32>
  return
}

// -----

func.func @strides(%buffer: memref<?xi8>, %n: index) {
  // expected-error @+1 {{needs a value for each of the layout's 1 dynamic strides, but has 0}}
  %view = gpuprim.view %buffer[%n] {alignment = 4} : tensor<4xf32, #gpuprim.layout<a, strides = [?]>>
  return
}

// -----

func.func @offset(%buffer: memref<?xi8>, %n: index) {
  // expected-error @+1 {{must have an offset exactly if the layout's is '?'}}
  %view = gpuprim.view %buffer[%n] offset(%n) {alignment = 4} : tensor<4xf32>
  return
}

// -----

func.func @commit(%value: tensor<4xf32>) {
  // expected-error @+1 {{destination must be the result of a gpuprim.view}}
  gpuprim.commit %value to %value : tensor<4xf32>
  return
}

// -----

func.func @no_kernel(%n: index) {
  // expected-error @+1 {{kernel @kernels::@copy does not exist}}
  gpuprim.launch @kernels::@copy groups(%n) buffers()
  return
}

// -----

gpu.module @kernels {
  gpu.func @fill(%dst: memref<?xi8, #gpu.address_space<global>>, %count: i32) kernel {
    gpu.return
  }
}

func.func @wrong_scalar(%buffer: memref<?xi8>, %n: index, %count: i64) {
  // expected-error @+1 {{passes 1 buffers and the scalars ('i64'), but the kernel takes}}
  gpuprim.launch @kernels::@fill groups(%n) buffers(%buffer[%n]) scalars(%count : i64)
  return
}
