// An op may use its own result in an unreachable block, and in a graph region.
// DEFINE: %{opt} = gpuprim-opt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics
// RUN: %{opt} --gpuprim-pipeline=target=xe-hpc | FileCheck %s
// RUN: %{opt} --gpuprim-import=target=xe-hpc | FileCheck %s
// RUN: %{opt} --gpuprim-fuse | FileCheck %s
// RUN: %{opt} --gpuprim-outline | FileCheck %s

// CHECK-LABEL: func @unreachable
// CHECK-NEXT: return
// CHECK-NEXT: }
!t = tensor<?xf32>
func.func @unreachable(%x: !t) {
  return
^never:
  %sum = arith.addf %sum, %x : !t
  %cast = tensor.cast %cast : !t to !t
  %view = memref.cast %view : memref<?xf32> to memref<?xf32>
  %loaded = bufferization.to_tensor %view : memref<?xf32> to !t
  %own = gpuprim.binary add %cast, %loaded : !t, !t -> !t
  "other.use"(%sum, %own) : (!t, !t) -> ()
  cf.br ^never
}

// -----

// CHECK-LABEL: func @host_graph
// CHECK: %[[NEXT:.*]] = tensor.cast %[[STATE:[0-9]+]]
// CHECK: %[[STATE]] = "other.delay"(%[[NEXT]])
// CHECK: "other.handler"
func.func @host_graph() {
  "other.graph"() ({
    %next = tensor.cast %state : tensor<4xf32> to tensor<?xf32>
    %state = "other.delay"(%next) : (tensor<?xf32>) -> tensor<4xf32>
  }) : () -> ()
  "other.machine"() ({
    "other.start"() : () -> ()
  ^on_error:
    "other.handler"() : () -> ()
  }) : () -> ()
  return
}

// -----

// expected-error @below {{uses a value before its definition, which gpuprim cannot follow}}
%cast = tensor.cast %cast : tensor<?xf32> to tensor<?xf32>
%own = gpuprim.eltwise abs %cast : tensor<?xf32> -> tensor<?xf32>
