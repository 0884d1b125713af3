// RUN: gpuprim-opt %S/Inputs/kernel.mlir --gpuprim-expand-numerics --gpuprim-serialize-kernels \
// RUN:   | %python %S/Inputs/extract_binary.py \
// RUN:   | FileCheck %s --implicit-check-not=.extern --implicit-check-not=call

// CHECK: .target sm_90
// CHECK: .entry gpuprim_everything(
// CHECK: .maxntid 64, 1, 1
// CHECK: .shared .align 16 .b8 {{.*}}[1040]
// The driver could move an `ld.global.nc` past the barrier.
// CHECK: ld.global.v{{4.b32|2.b64}}
// CHECK: st.shared.v{{4.b32|2.b64}}
// CHECK: bar.sync 0
// CHECK-DAG: shfl.sync.bfly.b32
// CHECK-DAG: shfl.sync.down.b32
// CHECK-DAG: shfl.sync.idx.b32
// A rounding mode keeps the driver from contracting, and subnormals are kept.
// CHECK-DAG: mul.rn.f32
// CHECK-DAG: add.rn.f32
// CHECK-DAG: div.rn.f32
// CHECK-DAG: sqrt.rn.f32
// CHECK-DAG: max.NaN.f32
// CHECK-DAG: ex2.approx.ftz.f32
// CHECK-DAG: rcp.approx.ftz.f32
// CHECK: st.global.v{{4.b32|2.b64}}
