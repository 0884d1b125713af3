// RUN: gpuprim-opt %s --gpuprim-serialize-kernels | %python %S/Inputs/extract_binary.py | FileCheck %s

// Behind a branch on its key, a scatter's values would be loaded only after the key.
// CHECK-NOT: bra
// CHECK: @%p{{[0-9]+}} st.global.b8 [%rd{{[0-9]+}}], %rs{{[0-9]+}};
// CHECK: @%p{{[0-9]+}} st.global.b16 [%rd{{[0-9]+}}], %rs{{[0-9]+}};
// CHECK: @%p{{[0-9]+}} st.global.b32 [%rd{{[0-9]+}}], %r{{[0-9]+}};
// CHECK: @%p{{[0-9]+}} st.global.v2.b32 [%rd{{[0-9]+}}], {%r{{[0-9]+}}, %r{{[0-9]+}}};
// CHECK: @%p{{[0-9]+}} st.global.v4.b32
// One instruction cannot store what is misaligned.
// CHECK: bra
// CHECK-COUNT-4: st.global.b32
!global = memref<?xi8, #gpu.address_space<global>>

gpu.module @kernels attributes {gpuprim.target = "sm_90"} {
  gpu.func @keyed(%src: !global {gpuprim.readonly}, %dst: !global, %at: i32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, gpuprim.sub_group_size = 32 : i32} {
    %key = gpuprim.load %src[%at : i32] align 4 : i32, !global
    %byte = gpuprim.load %src[%at : i32] align 1 : i8, !global
    %bytes = gpuprim.load %src[%at : i32] align 2 : vector<2xi8>, !global
    %long = gpuprim.load %src[%at : i32] align 8 : i64, !global
    %words = gpuprim.load %src[%at : i32] align 16 : vector<4xi32>, !global
    %is_valid = arith.cmpi ult, %key, %at : i32
    scf.if %is_valid {
      gpuprim.store %byte, %dst[%key : i32] align 1 : i8, !global
    }
    scf.if %is_valid {
      gpuprim.store %bytes, %dst[%key : i32] align 2 : vector<2xi8>, !global
    }
    scf.if %is_valid {
      gpuprim.store %key, %dst[%key : i32] align 4 : i32, !global
    }
    scf.if %is_valid {
      gpuprim.store %long, %dst[%key : i32] align 8 : i64, !global
    }
    scf.if %is_valid {
      gpuprim.store %words, %dst[%key : i32] align 16 : vector<4xi32>, !global
    }
    scf.if %is_valid {
      gpuprim.store %words, %dst[%key : i32] align 4 : vector<4xi32>, !global
    }
    gpu.return
  }
}
