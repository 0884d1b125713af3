// A tensor with a layout crosses function boundaries as its bytes and its `?`s.
// RUN: gpuprim-opt %s --gpuprim-pipeline=target=xe-hpc -o %t.mlir
// RUN: FileCheck %s --check-prefix=ABI --implicit-check-not=gpuprim.layout < %t.mlir
// RUN: %{bufferize} %t.mlir | %{finish} | %{run} 2>&1 | FileCheck %s

!blocked = tensor<?x3xi32, #gpuprim.layout<aB2b>>
!rows = tensor<2x2xi32, #gpuprim.layout<ab, strides = [3, 1]>>
!nibbles = tensor<2x2xi4, #gpuprim.layout<ba>>

func.func private @printMemrefI32(tensor<*xi32> {bufferization.access = "read"})

// ABI: func.func @block(%{{.*}}: tensor<?x3xi32>) -> (tensor<?xi8>, index)
func.func @block(%x: tensor<?x3xi32>) -> !blocked {
  %r = gpuprim.reorder %x : tensor<?x3xi32> -> !blocked
  return %r : !blocked
}

// ABI: func.func @show(%{{.*}}: tensor<?xi8>, %{{.*}}: index) {
func.func @show(%x: !blocked) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : !blocked
  vector.print %rows : index
  %physical = gpuprim.to_physical %x : !blocked -> tensor<?x2x2xi32>
  %any = tensor.cast %physical : tensor<?x2x2xi32> to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}

// ABI: func.func @update(%{{.*}}: tensor<2x2xi32>, %{{.*}}: tensor<24xi8>) -> tensor<24xi8>
func.func @update(%x: tensor<2x2xi32>, %old: !rows {gpuprim.tied = 0}) -> !rows {
  %r = gpuprim.reorder %x into(%old) : tensor<2x2xi32> -> !rows
  return %r : !rows
}

// With no layout a 4-bit tensor is upstream's, and has a byte for each element.
// ABI: func.func @pack(%{{.*}}: tensor<2x2xi4>) -> tensor<2xi8>
func.func @pack(%x: tensor<2x2xi4>) -> !nibbles {
  %r = gpuprim.reorder %x : tensor<2x2xi4> -> !nibbles
  return %r : !nibbles
}

func.func @unpack(%x: !nibbles) -> tensor<2x2xi4> {
  %r = gpuprim.reorder %x : !nibbles -> tensor<2x2xi4>
  return %r : tensor<2x2xi4>
}

func.func @main() {
  %x = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %some = tensor.cast %x : tensor<2x3xi32> to tensor<?x3xi32>
  %blocked = call @block(%some) : (tensor<?x3xi32>) -> !blocked
  // CHECK: {{^}}2{{$}}
  // CHECK: [1, 2],
  // CHECK-NEXT: [3, 0]],
  // CHECK-NEXT: [4, 5],
  // CHECK-NEXT: [6, 0]]]
  call @show(%blocked) : (!blocked) -> ()

  %nines = arith.constant dense<9> : tensor<6xi32>
  %old = gpuprim.from_physical %nines : tensor<6xi32> -> !rows
  %y = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %new = call @update(%y, %old) : (tensor<2x2xi32>, !rows) -> !rows
  %physical = gpuprim.to_physical %new : !rows -> tensor<6xi32>
  %any = tensor.cast %physical : tensor<6xi32> to tensor<*xi32>
  // CHECK: [1, 2, 9, 3, 4, 9]
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()

  %small = arith.constant dense<[[1, 2], [-3, 4]]> : tensor<2x2xi4>
  %packed = call @pack(%small) : (tensor<2x2xi4>) -> !nibbles
  %back = call @unpack(%packed) : (!nibbles) -> tensor<2x2xi4>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %element = tensor.extract %back[%c1, %c0] : tensor<2x2xi4>
  %wide = arith.extsi %element : i4 to i32
  // CHECK: {{^}}-3{{$}}
  vector.print %wide : i32
  // CHECK: unfreed=0
  return
}
