// A module that gpuprim shares with its host prints what upstream alone prints.
// RUN: %{bufferize} %s | %{finish} | %{run} | %{values} > %t.expected

// RUN: gpuprim-opt %s --gpuprim-pipeline=target=xe-hpc -o %t.mlir
// RUN: FileCheck %s --implicit-check-not='{{(=|^) *gpuprim\.}}' --implicit-check-not=unrealized < %t.mlir
// RUN: mlir-opt %t.mlir --inline --loop-invariant-code-motion --cse --canonicalize \
// RUN:   | %{bufferize} | %{finish} | %{run} 2> %t.counts | %{values} | diff %t.expected -
// RUN: FileCheck %s --check-prefix=COUNTS < %t.counts

// The same for a host that deallocates.
// RUN: gpuprim-opt %s --gpuprim-pipeline='target=xe-hpc keep-launches' \
// RUN:   --one-shot-bufferize=bufferize-function-boundaries --buffer-deallocation-pipeline \
// RUN:   --gpuprim-lower-launches \
// RUN:   | %{finish} | %{run} 2> %t.counts | %{values} | diff %t.expected -
// RUN: FileCheck %s --check-prefix=COUNTS < %t.counts

// COUNTS: gpuprim: launches={{[1-9][0-9]*}} {{.*}} unfreed=0

#same = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (j)>

func.func private @printMemrefF32(tensor<*xf32> {bufferization.access = "read"})

func.func @print(%x: tensor<?x?xf32>) {
  %any = tensor.cast %x : tensor<?x?xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

func.func @print4x4(%x: tensor<4x4xf32>) {
  %any = tensor.cast %x : tensor<4x4xf32> to tensor<?x?xf32>
  call @print(%any) : (tensor<?x?xf32>) -> ()
  return
}

// CHECK-LABEL: func.func @layer
// CHECK: call @gpuprim_run
// CHECK: linalg.matmul
// CHECK: call @gpuprim_run
func.func @layer(%x: tensor<4x4xf32>, %y: tensor<4x4xf32>, %z: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %bias = arith.constant dense<[1.0, -2.0, 3.0, -4.0]> : tensor<4xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<4x4xf32>
  %biased = linalg.generic {indexing_maps = [#same, #same, #same, #row, #same], iterator_types = ["parallel", "parallel"]}
      ins(%x, %y, %z, %bias : tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>, tensor<4xf32>) outs(%empty : tensor<4x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %d: f32, %old: f32):
    %0 = arith.addf %a, %b : f32
    %1 = arith.mulf %0, %c : f32
    %2 = arith.addf %1, %d : f32
    linalg.yield %2 : f32
  } -> tensor<4x4xf32>
  %turned = linalg.transpose ins(%biased : tensor<4x4xf32>) outs(%empty : tensor<4x4xf32>) permutation = [1, 0]
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
  %product = linalg.matmul ins(%turned, %y : tensor<4x4xf32>, tensor<4x4xf32>) outs(%zeros : tensor<4x4xf32>) -> tensor<4x4xf32>
  %sum = linalg.add ins(%product, %biased : tensor<4x4xf32>, tensor<4x4xf32>) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %sum : tensor<4x4xf32>
}

// The matmul may overwrite %start only if no later run reads it.
func.func @read_after_overwrite(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %empty = tensor.empty() : tensor<4x4xf32>
  %start = linalg.matmul ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) -> tensor<4x4xf32>
  %own = linalg.add ins(%start, %start : tensor<4x4xf32>, tensor<4x4xf32>) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
  %first = linalg.matmul ins(%own, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%start : tensor<4x4xf32>) -> tensor<4x4xf32>
  %second = linalg.matmul ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%own : tensor<4x4xf32>) -> tensor<4x4xf32>
  %0 = linalg.sub ins(%first, %start : tensor<4x4xf32>, tensor<4x4xf32>) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = linalg.sub ins(%second, %own : tensor<4x4xf32>, tensor<4x4xf32>) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
  %2 = linalg.add ins(%0, %1 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %2 : tensor<4x4xf32>
}

// %step never comes to the host.
// CHECK-LABEL: func.func @loop
// CHECK: %[[STEP:[^,]*]], %{{.*}} = gpu.alloc async
// CHECK: scf.for
// CHECK: scf.if
// CHECK: call @gpuprim_run{{.*}}%[[STEP]]
// CHECK: gpu.dealloc async [%{{.*}}] %[[STEP]]
func.func @loop(%x: tensor<4x4xf32>, %count: index) -> tensor<4x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %step = linalg.abs ins(%x : tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) -> tensor<4x4xf32>
  %r = scf.for %i = %c0 to %count step %c1 iter_args(%state = %x) -> tensor<4x4xf32> {
    %acts = arith.cmpi ne, %i, %c1 : index
    %next = scf.if %acts -> tensor<4x4xf32> {
      %part = linalg.add ins(%state, %step : tensor<4x4xf32>, tensor<4x4xf32>) outs(%state : tensor<4x4xf32>) -> tensor<4x4xf32>
      %sum = linalg.add ins(%part, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%part : tensor<4x4xf32>) -> tensor<4x4xf32>
      scf.yield %sum : tensor<4x4xf32>
    } else {
      scf.yield %state : tensor<4x4xf32>
    }
    scf.yield %next : tensor<4x4xf32>
  }
  return %r : tensor<4x4xf32>
}

func.func @dynamic_loop(%x: tensor<?x?xf32>, %count: index) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %count step %c1 iter_args(%state = %x) -> tensor<?x?xf32> {
    %sum = linalg.add ins(%x, %state : tensor<?x?xf32>, tensor<?x?xf32>) outs(%state : tensor<?x?xf32>) -> tensor<?x?xf32>
    scf.yield %sum : tensor<?x?xf32>
  }
  return %r : tensor<?x?xf32>
}

func.func @doubled(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %sum = linalg.add ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %sum : tensor<4x4xf32>
}

// A run's result reaches the yield through a call, and through nested regions.
func.func @indirect_loop(%x: tensor<4x4xf32>, %y: tensor<4x4xf32>, %count: index) -> (tensor<4x4xf32>, tensor<4x4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %count step %c1 iter_args(%a = %x, %b = %y) -> (tensor<4x4xf32>, tensor<4x4xf32>) {
    %called = func.call @doubled(%a) : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %nested = scf.execute_region -> tensor<4x4xf32> {
      %difference = linalg.sub ins(%called, %b : tensor<4x4xf32>, tensor<4x4xf32>) outs(%b : tensor<4x4xf32>) -> tensor<4x4xf32>
      %inner = scf.for %j = %c0 to %count step %c1 iter_args(%c = %difference) -> tensor<4x4xf32> {
        %sum = linalg.add ins(%c, %called : tensor<4x4xf32>, tensor<4x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
        scf.yield %sum : tensor<4x4xf32>
      }
      scf.yield %inner : tensor<4x4xf32>
    }
    scf.yield %called, %nested : tensor<4x4xf32>, tensor<4x4xf32>
  }
  return %r#0, %r#1 : tensor<4x4xf32>, tensor<4x4xf32>
}

// The slices of the destination must stay views of the memref.
func.func @stored_in_slice(%x: tensor<4x4xf32>, %m: memref<4x4xf32>) -> f32 {
  %whole = bufferization.to_tensor %m restrict writable : memref<4x4xf32> to tensor<4x4xf32>
  %rows = tensor.extract_slice %whole[1, 0] [3, 4] [1, 1] : tensor<4x4xf32> to tensor<3x4xf32>
  %tile = tensor.extract_slice %rows[0, 1] [2, 2] [1, 1] : tensor<3x4xf32> to tensor<2x2xf32>
  %part = tensor.extract_slice %x[2, 0] [2, 2] [1, 1] : tensor<4x4xf32> to tensor<2x2xf32>
  %sum = linalg.add ins(%tile, %part : tensor<2x2xf32>, tensor<2x2xf32>) outs(%tile : tensor<2x2xf32>) -> tensor<2x2xf32>
  %stored = bufferization.materialize_in_destination %sum in %tile : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  // The canonicalizer removes a store whose result is unused.
  %c0 = arith.constant 0 : index
  %first = tensor.extract %stored[%c0, %c0] : tensor<2x2xf32>
  return %first : f32
}

// The matmul's result lies in the memref, and is read before that changes.
func.func @read_before_store(%x: tensor<4x4xf32>, %m: memref<4x4xf32>) -> tensor<4x4xf32> {
  %old = bufferization.to_tensor %m restrict writable : memref<4x4xf32> to tensor<4x4xf32>
  %product = linalg.matmul ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%old : tensor<4x4xf32>) -> tensor<4x4xf32>
  %empty = tensor.empty() : tensor<4x4xf32>
  %turned = linalg.transpose ins(%product : tensor<4x4xf32>) outs(%empty : tensor<4x4xf32>) permutation = [1, 0]
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%m : memref<4x4xf32>)
  %sum = linalg.add ins(%turned, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%turned : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %sum : tensor<4x4xf32>
}

// The sizes come from the host's arguments, and one of them may be 0.
func.func @window(%x: tensor<4x4xf32>, %first: index, %rows: index) -> tensor<3x?xf32> {
  %slice = tensor.extract_slice %x[%first, 1] [%rows, 3] [1, 1] : tensor<4x4xf32> to tensor<?x3xf32>
  %empty = tensor.empty(%rows) : tensor<3x?xf32>
  %turned = linalg.transpose ins(%slice : tensor<?x3xf32>) outs(%empty : tensor<3x?xf32>) permutation = [1, 0]
  return %turned : tensor<3x?xf32>
}

func.func @main() {
  %x = arith.constant dense<[[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0], [9.0, 1.0, 2.0, 3.0], [-4.0, 5.0, -6.0, 7.0]]> : tensor<4x4xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %layer = call @layer(%x, %x, %x) : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  call @print4x4(%layer) : (tensor<4x4xf32>) -> ()
  %read = call @read_after_overwrite(%x) : (tensor<4x4xf32>) -> tensor<4x4xf32>
  call @print4x4(%read) : (tensor<4x4xf32>) -> ()
  %looped = call @loop(%layer, %c4) : (tensor<4x4xf32>, index) -> tensor<4x4xf32>
  call @print4x4(%looped) : (tensor<4x4xf32>) -> ()
  %indirect:2 = call @indirect_loop(%x, %looped, %c2) : (tensor<4x4xf32>, tensor<4x4xf32>, index) -> (tensor<4x4xf32>, tensor<4x4xf32>)
  call @print4x4(%indirect#0) : (tensor<4x4xf32>) -> ()
  call @print4x4(%indirect#1) : (tensor<4x4xf32>) -> ()
  %one = arith.constant 1.0 : f32
  %m = memref.alloca() : memref<4x4xf32>
  linalg.fill ins(%one : f32) outs(%m : memref<4x4xf32>)
  %first = call @stored_in_slice(%x, %m) : (tensor<4x4xf32>, memref<4x4xf32>) -> f32
  vector.print %first : f32
  %stored = bufferization.to_tensor %m restrict : memref<4x4xf32> to tensor<4x4xf32>
  call @print4x4(%stored) : (tensor<4x4xf32>) -> ()
  %early = call @read_before_store(%x, %m) : (tensor<4x4xf32>, memref<4x4xf32>) -> tensor<4x4xf32>
  call @print4x4(%early) : (tensor<4x4xf32>) -> ()
  %any = tensor.cast %x : tensor<4x4xf32> to tensor<?x?xf32>
  %grown = call @dynamic_loop(%any, %c2) : (tensor<?x?xf32>, index) -> tensor<?x?xf32>
  call @print(%grown) : (tensor<?x?xf32>) -> ()
  %some = call @window(%x, %c1, %c2) : (tensor<4x4xf32>, index, index) -> tensor<3x?xf32>
  %shown = tensor.cast %some : tensor<3x?xf32> to tensor<?x?xf32>
  call @print(%shown) : (tensor<?x?xf32>) -> ()
  %none = call @window(%x, %c4, %c0) : (tensor<4x4xf32>, index, index) -> tensor<3x?xf32>
  %columns = tensor.dim %none, %c1 : tensor<3x?xf32>
  vector.print %columns : index
  return
}
