// RUN: gpuprim-opt %s --split-input-file --verify-diagnostics

func.func @reorder_shape(%a: tensor<2x3xf32>) {
  // expected-error @below {{dim 1 of the source must have the result's extent, 4, but has 3}}
  %r = gpuprim.reorder %a : tensor<2x3xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @reorder_rank(%a: tensor<2x3xf32>) {
  // expected-error @below {{the source must have the result's rank, 1, but has rank 2}}
  %r = gpuprim.reorder %a : tensor<2x3xf32> -> tensor<6xf32>
  return
}

// -----

func.func @odd_rows(%a: tensor<2x3xf32>) {
  // expected-error @below {{rows of 4-bit elements must start on a byte}}
  %r = gpuprim.reorder %a : tensor<2x3xf32> -> tensor<2x3xi4>
  return
}

// -----

func.func @repeating_destination(%a: tensor<2x3xf32>) {
  // expected-error @below {{only a source may have stride 0}}
  %r = gpuprim.reorder %a : tensor<2x3xf32> -> tensor<2x3xf32, #gpuprim.layout<ab, strides = [0, 1]>>
  return
}

// -----

func.func @scale_shape(%a: tensor<4x8xf32>, %b: tensor<2x8xf32>) {
  // expected-error @below {{dim 0 of src_scale must have extent 4 or 1, but has 2}}
  %r = gpuprim.reorder %a src_scale(%b : tensor<2x8xf32>) : tensor<4x8xf32> -> tensor<4x8xf32>
  return
}

// -----

func.func @integer_scale(%a: tensor<4xf32>, %b: tensor<i32>) {
  // expected-error @below {{dst_scale must hold floats, but holds 'i32'}}
  %r = gpuprim.reorder %a dst_scale(%b : tensor<i32>) : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @ragged_group(%a: tensor<4x8xf32>, %b: tensor<1x8xf32>) {
  // expected-error @below {{src_scale's group size 3 must divide dim 0's extent, 4}}
  %r = gpuprim.reorder %a src_scale(%b : tensor<1x8xf32>) {src_scale_groups = array<i64: 3, 1>} : tensor<4x8xf32> -> tensor<4x8xf32>
  return
}

// -----

func.func @zero_group(%a: tensor<4xf32>, %b: tensor<1xf32>) {
  // expected-error @below {{src_scale_groups must be positive, but has 0}}
  %r = gpuprim.reorder %a src_scale(%b : tensor<1xf32>) {src_scale_groups = array<i64: 0>} : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @groups_alone(%a: tensor<4xf32>) {
  // expected-error @below {{src_scale_groups needs a src_scale}}
  %r = gpuprim.reorder %a {src_scale_groups = array<i64: 2>} : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @float_zero_point(%a: tensor<4xf32>, %b: tensor<i32>) {
  // expected-error @below {{src_zero_point needs an integer tensor on its side, but that holds 'f32'}}
  %r = gpuprim.reorder %a src_zero_point(%b : tensor<i32>) : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @beta_alone(%a: tensor<4xf32>) {
  // expected-error @below {{so it needs into(...)}}
  %r = gpuprim.reorder %a {beta = 1.0 : f32} : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @seed_for_f32(%a: tensor<4xf32>, %b: tensor<i32>) {
  // expected-error @below {{seed needs an f8E5M2 or f8E4M3FN result, but got 'f32'}}
  %r = gpuprim.reorder %a seed(%b : tensor<i32>) : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @binary_shape(%a: tensor<2x3xf32>, %b: tensor<2x2xf32>) {
  // expected-error @below {{dim 1 of rhs must have the result's extent, 3, or 1, but has 2}}
  %r = gpuprim.binary add %a, %b : tensor<2x3xf32>, tensor<2x2xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @all_broadcast(%a: tensor<1xf32>) {
  // expected-error @below {{some source must have the result's extent, 3, in dim 0}}
  %r = gpuprim.binary add %a, %a : tensor<1xf32>, tensor<1xf32> -> tensor<3xf32>
  return
}

// -----

func.func @select_without_condition(%a: tensor<4xf32>) {
  // expected-error @below {{select takes 3 sources, but got 2}}
  %r = gpuprim.binary select %a, %a : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @sum_scales(%a: tensor<4xf32>) {
  // expected-error @below {{needs a scale for each of its 2 inputs, but has 1}}
  %r = gpuprim.sum %a, %a {scales = array<f32: 1.0>} : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @shuffle_ragged(%a: tensor<1x6x2xf32>) {
  // expected-error @below {{group_size 4 must divide the axis's extent, 6}}
  %r = gpuprim.shuffle %a {axis = 1, group_size = 4} : tensor<1x6x2xf32> -> tensor<1x6x2xf32>
  return
}

// -----

func.func @shuffle_zero(%a: tensor<6xf32>) {
  // expected-error @below {{group_size must be positive, but is 0}}
  %r = gpuprim.shuffle %a {axis = 0, group_size = 0} : tensor<6xf32> -> tensor<6xf32>
  return
}

// -----

func.func @shuffle_axis(%a: tensor<6xf32>) {
  // expected-error @below {{axis must be from 0 to below the rank, 1, but is -1}}
  %r = gpuprim.shuffle %a {axis = -1, group_size = 2} : tensor<6xf32> -> tensor<6xf32>
  return
}

// -----

func.func @shuffle_type(%a: tensor<6xf32>) {
  // expected-error @below {{must keep the element type}}
  %r = gpuprim.shuffle %a {axis = 0, group_size = 2} : tensor<6xf32> -> tensor<6xf16>
  return
}

// -----

func.func @clip_bounds(%a: tensor<4xf32>) {
  // expected-error @below {{needs alpha <= beta to clip}}
  %r = gpuprim.eltwise clip %a {alpha = 1.0 : f32} : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @rnn_scale(%a: tensor<1x1x2x4xf32>, %b: tensor<1x1x2x4xf32>) {
  // expected-error @below {{the scale may vary along gates and outputs only, but varies along dim 2}}
  %r = gpuprim.rnn_weights_reorder %a scale(%b : tensor<1x1x2x4xf32>) : tensor<1x1x2x4xf32> -> tensor<1x1x2x4xi8>
  return
}

// -----

func.func @rnn_mask(%a: tensor<1x1x2x4xf32>) {
  // expected-error @below {{compensation must be rnn : 11, but is rnn : 3}}
  %r = gpuprim.rnn_weights_reorder %a : tensor<1x1x2x4xf32> -> tensor<1x1x2x4xi8, #gpuprim.layout<ldio, compensation = [rnn : 3]>>
  return
}

// -----

func.func @bitcast_size(%a: tensor<4xi32>) {
  // expected-error @below {{must keep the size, but 16 bytes become 8}}
  %r = gpuprim.bitcast %a : tensor<4xi32> -> tensor<16xui4>
  return
}

// -----

func.func @bitcast_dynamic_row(%a: tensor<?xi32>) {
  // expected-error @below {{a tensor with dynamic sizes or gaps must keep its layout and shape}}
  %r = gpuprim.bitcast %a : tensor<?xi32> -> tensor<?xui4>
  return
}

// -----

func.func @physical_shape(%a: tensor<2x19xf32, #gpuprim.layout<aB16b>>) {
  // expected-error @below {{the physical tensor must be 'tensor<2x2x16xf32>'}}
  %r = gpuprim.to_physical %a : tensor<2x19xf32, #gpuprim.layout<aB16b>> -> tensor<2x19xf32>
  return
}

// -----

func.func @physical_view(%a: tensor<2xf32, #gpuprim.layout<a, offset = 1>>) {
  // expected-error @below {{needs a layout with no offset and no dynamic stride}}
  %r = gpuprim.to_physical %a : tensor<2xf32, #gpuprim.layout<a, offset = 1>> -> tensor<3xf32>
  return
}

// -----

func.func @dynamic_padding(%a: tensor<?x8xf32>) {
  // expected-error @below {{a blocked dim must be static, but dim 0 is dynamic}}
  %r = gpuprim.from_physical %a : tensor<?x8xf32> -> tensor<?xf32, #gpuprim.layout<A8a>>
  return
}

// -----

func.func @map_rank(%a: tensor<4xf32>, %b: tensor<4xf32>) {
  // expected-error @below {{expected 1 dims}}
  %r = gpuprim.fused ins(%a : tensor<4xf32>) outs(%b : tensor<4xf32>) maps [affine_map<(d0, d1) -> (d0)>] {
  ^bb0(%x: f32):
    gpuprim.yield %x : f32
  } -> tensor<4xf32>
  return
}

// -----

func.func @map_out_of_bounds(%a: tensor<4xf32>, %b: tensor<4xf32>) {
  // expected-error @below {{reads index 4 of dim 0 of input 0, which is 'tensor<4xf32>'}}
  %r = gpuprim.fused ins(%a : tensor<4xf32>) outs(%b : tensor<4xf32>) maps [affine_map<(d0) -> (d0 + 1)>] {
  ^bb0(%x: f32):
    gpuprim.yield %x : f32
  } -> tensor<4xf32>
  return
}

// -----

func.func @body_argument(%a: tensor<4xf16>, %b: tensor<4xf32>) {
  // expected-error @below {{the body must take ('f16'), but takes ('f32')}}
  %r = gpuprim.fused ins(%a : tensor<4xf16>) outs(%b : tensor<4xf32>) maps [affine_map<(d0) -> (d0)>] {
  ^bb0(%x: f32):
    gpuprim.yield %x : f32
  } -> tensor<4xf32>
  return
}

// -----

func.func @body_yield(%a: tensor<4xf32>, %b: tensor<4xf16>) {
  // expected-error @below {{the body must end by yielding ('f16')}}
  %r = gpuprim.fused ins(%a : tensor<4xf32>) outs(%b : tensor<4xf16>) maps [affine_map<(d0) -> (d0)>] {
  ^bb0(%x: f32):
    gpuprim.yield %x : f32
  } -> tensor<4xf16>
  return
}
