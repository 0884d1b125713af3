// The host never reads a tensor that may lie on the device, however it was
// handed on. The test driver's memory faults if it does.
// RUN: gpuprim-opt %s --gpuprim-pipeline=target=xe-hpc \
// RUN:   | mlir-opt --one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map' \
// RUN:   | %{finish} | %{test-driver} GPUPRIM_DEVICE=level-zero %{run} | FileCheck %s

// CHECK-COUNT-4: [7, 7, 7, 7]

!t = tensor<4xf32>
!m = memref<4xf32>
func.func private @printMemrefF32(tensor<*xf32>)

func.func @branch(%m: !m, %n: !m, %first: i1) -> !t {
  %x = bufferization.to_tensor %m restrict : !m to !t
  %y = bufferization.to_tensor %n restrict : !m to !t
  %picked = scf.if %first -> !t {
    scf.yield %x : !t
  } else {
    scf.yield %y : !t
  }
  %empty = tensor.empty() : !t
  %copy = linalg.copy ins(%picked : !t) outs(%empty : !t) -> !t
  return %copy : !t
}

func.func @jump(%m: !m) -> !t {
  %x = bufferization.to_tensor %m restrict : !m to !t
  cf.br ^next(%x : !t)
^next(%passed: !t):
  %empty = tensor.empty() : !t
  %copy = linalg.copy ins(%passed : !t) outs(%empty : !t) -> !t
  return %copy : !t
}

func.func @select(%m: !m, %n: !m, %first: i1) -> !t {
  %x = bufferization.to_tensor %m restrict : !m to !t
  %y = bufferization.to_tensor %n restrict : !m to !t
  %picked = arith.select %first, %x, %y : !t
  %empty = tensor.empty() : !t
  %copy = linalg.copy ins(%picked : !t) outs(%empty : !t) -> !t
  return %copy : !t
}

func.func @load(%m: !m) -> !t {
  %x = bufferization.to_tensor %m restrict : !m to !t
  return %x : !t
}

func.func @called(%m: !m) -> !t {
  %x = call @load(%m) : (!m) -> !t
  %empty = tensor.empty() : !t
  %copy = linalg.copy ins(%x : !t) outs(%empty : !t) -> !t
  return %copy : !t
}

func.func @print(%x: !t) {
  %any = tensor.cast %x : !t to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

func.func @upload(%value: f32) -> !m {
  %host = memref.alloc() : !m
  linalg.fill ins(%value : f32) outs(%host : !m)
  %begun = gpu.wait async
  %m, %allocated = gpu.alloc async [%begun] () : !m
  %copied = gpu.memcpy async [%allocated] %m, %host : !m, !m
  gpu.wait [%copied]
  return %m : !m
}

func.func @main() {
  %seven = arith.constant 7.0 : f32
  %zero = arith.constant 0.0 : f32
  %true = arith.constant true
  %m = call @upload(%seven) : (f32) -> !m
  %n = call @upload(%zero) : (f32) -> !m
  %0 = call @branch(%m, %n, %true) : (!m, !m, i1) -> !t
  call @print(%0) : (!t) -> ()
  %1 = call @jump(%m) : (!m) -> !t
  call @print(%1) : (!t) -> ()
  %2 = call @select(%m, %n, %true) : (!m, !m, i1) -> !t
  call @print(%2) : (!t) -> ()
  %3 = call @called(%m) : (!m) -> !t
  call @print(%3) : (!t) -> ()
  return
}
