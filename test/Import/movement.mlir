// Slices, pads, packs and reshapes give upstream's values.
// RUN: %{compare} %s

func.func @static_slices(%x: tensor<4x9x20xf32>) -> (tensor<3x6xf32>, tensor<f32>, tensor<4x0x20xf32>) {
  %strided = tensor.extract_slice %x[2, 1, 3] [1, 3, 6] [1, 3, 2] : tensor<4x9x20xf32> to tensor<3x6xf32>
  %one = tensor.extract_slice %x[3, 8, 19] [1, 1, 1] [1, 1, 1] : tensor<4x9x20xf32> to tensor<f32>
  %none = tensor.extract_slice %x[0, 4, 0] [4, 0, 20] [1, 1, 1] : tensor<4x9x20xf32> to tensor<4x0x20xf32>
  return %strided, %one, %none : tensor<3x6xf32>, tensor<f32>, tensor<4x0x20xf32>
}

// The sizes of the second argument are the offset, the size and the stride.
func.func @dynamic_slice(%x: tensor<?x?xi8>, %sizes: tensor<?x?x?xi8>) -> tensor<3x?xi8> {
  // sizes: 5 20 2 6 3
  // sizes: 3 4 0 4 1
  // sizes: 3 4 4 0 1
  // refused: 5 17 2 6 3: the slice must stay within dim 1
  // refused: 2 20 2 6 3: the slice must stay within dim 0
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %offset = tensor.dim %sizes, %c0 : tensor<?x?x?xi8>
  %size = tensor.dim %sizes, %c1 : tensor<?x?x?xi8>
  %stride = tensor.dim %sizes, %c2 : tensor<?x?x?xi8>
  %r = tensor.extract_slice %x[0, %offset] [3, %size] [1, %stride] : tensor<?x?xi8> to tensor<3x?xi8>
  return %r : tensor<3x?xi8>
}

func.func @backward_slices(%x: tensor<11xi16>, %step: tensor<?xi8>) -> (tensor<4xi16>, tensor<4xi16>) {
  // sizes: 3
  // refused: 4: the slice must stay within dim 0
  %c0 = arith.constant 0 : index
  %size = tensor.dim %step, %c0 : tensor<?xi8>
  %stride = arith.subi %c0, %size : index
  %static = tensor.extract_slice %x[9] [4] [-2] : tensor<11xi16> to tensor<4xi16>
  %dynamic = tensor.extract_slice %x[10] [4] [%stride] : tensor<11xi16> to tensor<4xi16>
  return %static, %dynamic : tensor<4xi16>, tensor<4xi16>
}

func.func @pad(%x: tensor<2x5x6xf16>, %nothing: tensor<0xi1>) -> (tensor<2x8x7xf16>, tensor<3xi1>) {
  %lowest = arith.constant 0xFC00 : f16
  %true = arith.constant true
  %r = tensor.pad %x low[0, 1, 0] high[0, 2, 1] {
  ^bb0(%a: index, %b: index, %c: index):
    tensor.yield %lowest : f16
  } : tensor<2x5x6xf16> to tensor<2x8x7xf16>
  %only_padding = tensor.pad %nothing low[1] high[2] {
  ^bb0(%a: index):
    tensor.yield %true : i1
  } : tensor<0xi1> to tensor<3xi1>
  return %r, %only_padding : tensor<2x8x7xf16>, tensor<3xi1>
}

func.func @dynamic_pad_by_position(%x: tensor<?x?xi64>, %sizes: tensor<?x?xi8>) -> tensor<?x?xi64> {
  // sizes: 3 17 2 5
  // sizes: 3 0 1 2
  // sizes: 4 4 0 0
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %low = tensor.dim %sizes, %c0 : tensor<?x?xi8>
  %high = tensor.dim %sizes, %c1 : tensor<?x?xi8>
  %r = tensor.pad %x low[%low, 0] high[1, %high] {
  ^bb0(%a: index, %b: index):
    %0 = arith.subi %a, %b : index
    %1 = arith.index_cast %0 : index to i64
    tensor.yield %1 : i64
  } : tensor<?x?xi64> to tensor<?x?xi64>
  return %r : tensor<?x?xi64>
}

func.func @pack(%x: tensor<10x3x13xbf16>) -> tensor<4x2x3x4x8xbf16> {
  %padding = arith.constant -1.5 : bf16
  %e = tensor.empty() : tensor<4x2x3x4x8xbf16>
  %r = linalg.pack %x padding_value(%padding : bf16) outer_dims_perm = [2, 0, 1] inner_dims_pos = [2, 0]
      inner_tiles = [4, 8] into %e : tensor<10x3x13xbf16> -> tensor<4x2x3x4x8xbf16>
  return %r : tensor<4x2x3x4x8xbf16>
}

func.func @unpack(%x: tensor<4x2x3x4x8xi8>) -> tensor<10x3x13xi8> {
  %e = tensor.empty() : tensor<10x3x13xi8>
  %r = linalg.unpack %x outer_dims_perm = [2, 0, 1] inner_dims_pos = [2, 0] inner_tiles = [4, 8]
      into %e : tensor<4x2x3x4x8xi8> -> tensor<10x3x13xi8>
  return %r : tensor<10x3x13xi8>
}

func.func @dynamic_pack(%x: tensor<?x?xf32>, %dest: tensor<?x?x8xf32>) -> tensor<?x?x8xf32> {
  // sizes: 5 19 3 5
  // refused: 5 25 3 5: dim 1 must fit in its tiles
  // refused: 6 19 3 5: dim 0 must have as many elements packed as unpacked
  %padding = arith.constant 2.0 : f32
  %r = linalg.pack %x padding_value(%padding : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1]
      inner_tiles = [8] into %dest : tensor<?x?xf32> -> tensor<?x?x8xf32>
  return %r : tensor<?x?x8xf32>
}

func.func @dynamic_unpack(%x: tensor<?x?x4xf16>, %dest: tensor<?x?xf16>) -> tensor<?x?xf16> {
  // sizes: 3 6 10 6
  // refused: 3 6 13 6: dim 0 must fit in its tiles
  %r = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %dest : tensor<?x?x4xf16> -> tensor<?x?xf16>
  return %r : tensor<?x?xf16>
}

func.func @reshape(%x: tensor<4x6xi32>, %one: tensor<1x1xi32>) -> (tensor<2x?x3xi32>, tensor<i32>) {
  %shape = arith.constant dense<[2, 4, 3]> : tensor<3xi64>
  %no_dims = arith.constant dense<> : tensor<0xi64>
  %r = tensor.reshape %x(%shape) : (tensor<4x6xi32>, tensor<3xi64>) -> tensor<2x?x3xi32>
  %s = tensor.reshape %one(%no_dims) : (tensor<1x1xi32>, tensor<0xi64>) -> tensor<i32>
  return %r, %s : tensor<2x?x3xi32>, tensor<i32>
}

func.func @dynamic_reshape(%x: tensor<?x6xf32>, %like: tensor<?x?xi8>) -> tensor<?x?xf32> {
  // sizes: 4 8 3
  // refused: 4 5 5: as many elements
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = tensor.dim %like, %c0 : tensor<?x?xi8>
  %b = tensor.dim %like, %c1 : tensor<?x?xi8>
  %shape = tensor.from_elements %a, %b : tensor<2xindex>
  %r = tensor.reshape %x(%shape) : (tensor<?x6xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  %y = arith.negf %r : tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
