// RUN: gpuprim-opt %s | gpuprim-opt | FileCheck %s

gpu.module @kernels {
  gpu.func @copy(%src: memref<?xi8, #gpu.address_space<global>>,
                 %dst: memref<?xi8, #gpu.address_space<global>>,
                 %rows: i32, %pitch: i64) kernel {
    gpu.return
  }
}

// CHECK-LABEL: func @launch
// CHECK-SAME: (%[[BUFFER:.*]]: memref<?xi8>, %[[N:.*]]: index, %[[GUARD:.*]]: i1, %[[ROWS:.*]]: i32, %[[PITCH:.*]]: i64)
// CHECK: gpuprim.launch @kernels::@copy groups(%[[N]]) if(%[[GUARD]]) buffers(%[[BUFFER]][%[[N]]], %[[BUFFER]][%[[N]]]) scalars(%[[ROWS]], %[[PITCH]] : i32, i64)
func.func @launch(%buffer: memref<?xi8>, %n: index, %guard: i1, %rows: i32, %pitch: i64) {
  gpuprim.launch @kernels::@copy groups(%n) if(%guard)
      buffers(%buffer[%n], %buffer[%n]) scalars(%rows, %pitch : i32, i64)
  return
}

// CHECK-LABEL: func @view_and_commit
// CHECK-SAME: (%[[BUFFER:.*]]: memref<?xi8>, %[[N:.*]]: index, %[[VALUE:.*]]: tensor<?x8xf16>)
// CHECK: %[[VIEW:.*]] = gpuprim.view %[[BUFFER]][%[[N]]] sizes(%[[N]]) {alignment = 2 : i64} : tensor<?x8xf16>
// CHECK: gpuprim.commit %[[VALUE]] to %[[VIEW]] : tensor<?x8xf16>
func.func @view_and_commit(%buffer: memref<?xi8>, %n: index, %value: tensor<?x8xf16>) {
  %view = gpuprim.view %buffer[%n] sizes(%n) {alignment = 2} : tensor<?x8xf16>
  gpuprim.commit %value to %view : tensor<?x8xf16>
  return
}
