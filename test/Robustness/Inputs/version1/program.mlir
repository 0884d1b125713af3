// Version 1 of the text. program.mlirbc is its bytecode, and program.gpb its
// bundle for xe-hpc. No file in this folder may change: later releases must
// keep reading them.
!plain = tensor<2x5xf32>
!blocked = tensor<2x5xui8, #gpuprim.layout<aB4b>>

// A constant, padding and compensation.
func.func @quantize(%x: !plain) -> (!blocked, tensor<2x5xi8, #gpuprim.layout<ab, compensation = [s8s8 : 1]>>) {
  %bias = arith.constant dense<[[1.0, 2.0, 3.0, 4.0, 5.0]]> : tensor<1x5xf32>
  %scale = arith.constant dense<0.5> : tensor<f32>
  %biased = gpuprim.binary add %x, %bias : !plain, tensor<1x5xf32> -> !plain
  %positive = gpuprim.eltwise relu %biased : !plain -> !plain
  %bytes = gpuprim.reorder %positive dst_scale(%scale : tensor<f32>) : !plain -> !blocked
  %summed = gpuprim.reorder %x : !plain -> tensor<2x5xi8, #gpuprim.layout<ab, compensation = [s8s8 : 1]>>
  return %bytes, %summed : !blocked, tensor<2x5xi8, #gpuprim.layout<ab, compensation = [s8s8 : 1]>>
}

// Run-time sizes and their checks, a tied view, and a workspace.
!view = tensor<?xf32, #gpuprim.layout<a, strides = [?], offset = ?>>
func.func @shuffle(%x: !view {gpuprim.tied = 0, gpuprim.alignment = 4}) -> !view {
  %r = gpuprim.shuffle %x into(%x) {axis = 0, group_size = 2} : !view -> !view
  return %r : !view
}

// A fused op with a set.
func.func @pad(%x: tensor<3xi32>) -> tensor<5xi32> {
  %empty = tensor.empty() : tensor<5xi32>
  %r = gpuprim.fused ins(%x : tensor<3xi32>) outs(%empty : tensor<5xi32>)
      maps [affine_map<(d0) -> (d0 - 2)>] where [affine_set<(d0) : (d0 >= 2)>] {
  ^bb0(%value: i32):
    %isData = gpuprim.inside affine_set<(d0) : (d0 >= 2)>
    %position = gpuprim.index affine_map<(d0) -> (d0 + 10)>
    %filler = arith.trunci %position : i64 to i32
    %chosen = arith.select %isData, %value, %filler : i32
    gpuprim.yield %chosen : i32
  } -> tensor<5xi32>
  return %r : tensor<5xi32>
}
