// The host never reads a tensor that may lie on the device, however it was
// handed on. The test driver's memory faults if it does.
// RUN: gpuprim-opt %s --gpuprim-pipeline=target=xe-hpc \
// RUN:   | mlir-opt --one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map' \
// RUN:   | %{finish} | %{test-driver} GPUPRIM_DEVICE=level-zero %{run} | FileCheck %s

// CHECK-COUNT-6: [7, 7, 7, 7]
// CHECK: [7, 0, 7, 0]

!t = tensor<4xf32>
!m = memref<4xf32>
!turned = memref<2x2xf32, strided<[1, 2]>>
!even = memref<2xf32, strided<[2]>>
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

func.func @printed(%m: !m) {
  %x = bufferization.to_tensor %m restrict : !m to !t
  %empty = tensor.empty() : !t
  %copy = linalg.copy ins(%x : !t) outs(%empty : !t) -> !t
  %c0 = arith.constant 0 : index
  %first = tensor.extract %copy[%c0] : !t
  %all = tensor.from_elements %first, %first, %first, %first : !t
  %any = tensor.cast %all : !t to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

func.func @transposed(%m: !m {gpuprim.on_device}) -> !t {
  %rows = memref.expand_shape %m [[0, 1]] output_shape [2, 2] : !m into memref<2x2xf32>
  %columns = memref.transpose %rows (i, j) -> (j, i) : memref<2x2xf32> to !turned
  %x = bufferization.to_tensor %columns restrict : !turned to tensor<2x2xf32>
  %y = math.absf %x : tensor<2x2xf32>
  %flat = tensor.collapse_shape %y [[0, 1]] : tensor<2x2xf32> into !t
  return %flat : !t
}

// Two buffers change places, and each step copies the even elements.
func.func @swapped(%m: !m {gpuprim.on_device}, %n: !m {gpuprim.on_device}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 iter_args(%from = %m, %to = %n) -> (!m, !m) {
    %source = memref.subview %from[0] [2] [2] : !m to !even
    %target = memref.subview %to[0] [2] [2] : !m to !even
    %x = bufferization.to_tensor %source restrict : !even to tensor<2xf32>
    %y = math.absf %x : tensor<2xf32>
    bufferization.materialize_in_destination %y in writable %target : (tensor<2xf32>, !even) -> ()
    scf.yield %to, %from : !m, !m
  }
  return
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
  call @printed(%m) : (!m) -> ()
  %4 = call @transposed(%m) : (!m) -> !t
  call @print(%4) : (!t) -> ()
  call @swapped(%m, %n) : (!m, !m) -> ()
  %5 = call @jump(%n) : (!m) -> !t
  call @print(%5) : (!t) -> ()
  return
}
