// RUN: gpuprim-opt %s --gpuprim-serialize-kernels | gpuprim-opt | FileCheck %s --implicit-check-not=gpu.module

!global = memref<?xi8, #gpu.address_space<global>>

gpu.module @kernels attributes {gpuprim.target = "xe-hpc"} {
  // CHECK-LABEL: gpu.binary @gpuprim_plain
  // CHECK-SAME: <"gpuprim_plain", (memref<?xi8, #gpu.address_space<global>>, i32) -> ()
  // CHECK-SAME: arg_attrs = [{gpuprim.alignment = 64 : i64, gpuprim.readonly}, {}]
  // CHECK-SAME: metadata = {gpuprim.group_size = 64 : i64, gpuprim.slm_bytes = 128 : i64, gpuprim.sub_group_size = 16 : i64, gpuprim.target = "xe-hpc"}
  gpu.func @plain(%src: !global {gpuprim.alignment = 64, gpuprim.readonly}, %count: i32)
      workgroup(%slm: memref<128xi8, #gpu.address_space<workgroup>>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>, gpuprim.sub_group_size = 16 : i32} {
    %x = arith.sitofp %count : i32 to f32
    %estimate = arith.divf %x, %x fastmath<afn> : f32
    gpu.return
  }

  // CHECK-LABEL: gpu.binary @gpuprim_needs_flags
  // CHECK-SAME: gpuprim.large_buffers, gpuprim.needs_f64, gpuprim.rounded_divide_sqrt
  gpu.func @"needs flags"(%count: i64) kernel attributes {gpuprim.large_buffers,
      known_block_size = array<i32: 16, 1, 1>, gpuprim.sub_group_size = 16 : i32} {
    %x = arith.sitofp %count : i64 to f32
    %exact = arith.divf %x, %x : f32
    %wide = arith.extf %exact : f32 to f64
    gpu.return
  }
}

// CHECK-LABEL: func @launch
// CHECK: gpuprim.launch @gpuprim_plain groups
func.func @launch(%buffer: memref<?xi8>, %groups: index, %count: i32) {
  %c0 = arith.constant 0 : index
  gpuprim.launch @kernels::@plain groups(%groups) buffers(%buffer[%c0]) scalars(%count : i32)
  return
}
