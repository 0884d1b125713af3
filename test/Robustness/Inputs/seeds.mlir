// Upstream's ops, for mutations.py to change. An edit here changes all of its draws.
#each = affine_map<(d0, d1) -> (d0, d1)>
#turned = affine_map<(d0, d1) -> (d1, d0)>
!rows = memref<?x8xf32, strided<[?, 1], offset: ?>>

func.func @generic(%x: tensor<6x8xf16>, %table: tensor<8xi32>) -> tensor<8x6xf32> {
  %c7 = arith.constant 7 : index
  %empty = tensor.empty() : tensor<8x6xf32>
  %r = linalg.generic {indexing_maps = [#each, #turned], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<6x8xf16>) outs(%empty : tensor<8x6xf32>) {
  ^bb0(%in: f16, %out: f32):
    %column = linalg.index 1 : index
    %flipped = arith.subi %c7, %column : index
    %entry = tensor.extract %table[%flipped] : tensor<8xi32>
    %quotient = arith.divsi %entry, %entry : i32
    %scale = arith.sitofp %quotient : i32 to f32
    %wide = arith.extf %in : f16 to f32
    %power = math.powf %wide, %scale : f32
    %root = math.sqrt %power : f32
    linalg.yield %root : f32
  } -> tensor<8x6xf32>
  return %r : tensor<8x6xf32>
}

func.func @windows(%x: tensor<?x16xi8>, %y: tensor<4x9xi8>) -> tensor<8x9xi8> {
  %zero = arith.constant 0 : i8
  %part = tensor.extract_slice %x[1, 2] [3, 7] [1, 2] : tensor<?x16xi8> to tensor<3x7xi8>
  %padded = tensor.pad %part low[1, 0] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : i8
  } : tensor<3x7xi8> to tensor<4x9xi8>
  %both = tensor.concat dim(0) %padded, %y : (tensor<4x9xi8>, tensor<4x9xi8>) -> tensor<8x9xi8>
  %r = tensor.insert_slice %part into %both[2, 1] [3, 7] [2, 1] : tensor<3x7xi8> into tensor<8x9xi8>
  return %r : tensor<8x9xi8>
}

func.func @tiles(%x: tensor<5x12xbf16>, %plain: tensor<5x12xbf16>) -> (tensor<2x48xbf16>, tensor<5x12xbf16>) {
  %zero = arith.constant 0.0 : bf16
  %empty = tensor.empty() : tensor<2x12x4xbf16>
  %packed = linalg.pack %x padding_value(%zero : bf16) inner_dims_pos = [0] inner_tiles = [4]
      into %empty : tensor<5x12xbf16> -> tensor<2x12x4xbf16>
  %flat = tensor.collapse_shape %packed [[0], [1, 2]] : tensor<2x12x4xbf16> into tensor<2x48xbf16>
  %back = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [4]
      into %plain : tensor<2x12x4xbf16> -> tensor<5x12xbf16>
  return %flat, %back : tensor<2x48xbf16>, tensor<5x12xbf16>
}

func.func @loop(%m: !rows {gpuprim.on_device}, %w: tensor<8x8xf32>, %count: index) {
  %c1 = arith.constant 1 : index
  %x = bufferization.to_tensor %m restrict writable : !rows to tensor<?x8xf32>
  %r = scf.for %i = %c1 to %count step %c1 iter_args(%state = %x) -> tensor<?x8xf32> {
    %product = linalg.matmul ins(%state, %w : tensor<?x8xf32>, tensor<8x8xf32>)
        outs(%state : tensor<?x8xf32>) -> tensor<?x8xf32>
    %next = math.tanh %product : tensor<?x8xf32>
    scf.yield %next : tensor<?x8xf32>
  }
  %sum = arith.addf %r, %r : tensor<?x8xf32>
  bufferization.materialize_in_destination %sum in writable %m : (tensor<?x8xf32>, !rows) -> ()
  return
}
