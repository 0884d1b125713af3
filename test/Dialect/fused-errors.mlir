// The rules on a fused op's domain, reductions, keys and scalars.
// RUN: gpuprim-opt %s --split-input-file --verify-diagnostics

func.func @negative_extent(%x: tensor<4x6xi32>, %out: tensor<4xi32>) {
  // expected-error @+1 {{the domain has a negative extent}}
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4xi32>)
      domain [4, -6] writes [[[0]]] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    gpuprim.yield %v : i32
  } -> tensor<4xi32>
  return
}

// -----

func.func @huge_domain(%x: tensor<4x6xi32>, %out: tensor<4xi32>) {
  // expected-error @+1 {{the tensor is too large}}
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4xi32>)
      domain [4, 72057594037927936] writes [[[0]]] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    gpuprim.yield %v : i32
  } -> tensor<4xi32>
  return
}

// -----

func.func @over_outside(%x: tensor<4x6xi32>, %out: tensor<4x6xi32>) {
  // expected-error @+1 {{'over' must name distinct dims below 2}}
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4x6xi32>)
      over [2] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    gpuprim.yield %v : i32
  } -> tensor<4x6xi32>
  return
}

// -----

func.func @writes_missing(%x: tensor<4x6xi32>, %out: tensor<4xi32>) {
  // expected-error @+1 {{needs an entry of writes for each of its 1 outputs}}
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4xi32>)
      domain [4, 6] writes [] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    gpuprim.yield %v : i32
  } -> tensor<4xi32>
  return
}

// -----

func.func @dim_named_twice(%x: tensor<4x6xi32>, %out: tensor<4x6xi32>) {
  // expected-error @+1 {{distinct dims below 2}}
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4x6xi32>)
      domain [4, 6] writes [[[1], [1]]] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    gpuprim.yield %v : i32
  } -> tensor<4x6xi32>
  return
}

// -----

func.func @unwritten(%x: tensor<4x6xi32>, %out: tensor<5xi32>) {
  // expected-error @+1 {{leaves a part of dim 0 of output 0 unwritten}}
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<5xi32>)
      domain [4, 6] writes [[[0]]] over [1] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    %zero = arith.constant 0 : i32
    gpuprim.yield %zero : i32
  } -> tensor<5xi32>
  return
}

// -----

func.func @value_varies(%x: tensor<4x6xi32>, %out: tensor<4xi32>) {
  // expected-error @+1 {{output 0 leaves out dim 1, on which its value depends}}
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4xi32>)
      domain [4, 6] writes [[[0]]] over [1] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    gpuprim.yield %v : i32
  } -> tensor<4xi32>
  return
}

// -----

func.func @dim_may_be_empty(%x: tensor<4x6xi32>, %out: tensor<4xi32>, %n: index) {
  // expected-error @+1 {{output 0 leaves out dim 1, which may be empty}}
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4xi32>)
      domain [4, %n] writes [[[0]]] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    %zero = arith.constant 0 : i32
    gpuprim.yield %zero : i32
  } -> tensor<4xi32>
  return
}

// -----

func.func @padding_per_row(%x: tensor<4x6xi32>, %out: tensor<4xi32, #gpuprim.layout<A8a>>) {
  // expected-error @+1 {{cannot lead the op, since its shape is not the domain's}}
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4xi32, #gpuprim.layout<A8a>>)
      domain [4, 6] writes [[[0]]] over [1] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    %zero = arith.constant 0 : i32
    %s = gpuprim.reduce %v init(%zero) : (i32) -> i32 {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      gpuprim.yield %c : i32
    }
    gpuprim.yield %s : i32
  } -> tensor<4xi32, #gpuprim.layout<A8a>>
  return
}

// -----

func.func @padding_in_order(%x: tensor<4x6xi32>, %out: tensor<4x6xi32, #gpuprim.layout<aB8b>>) {
  // expected-error @+1 {{cannot lead the op, since a reduction is ordered}}
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4x6xi32, #gpuprim.layout<aB8b>>)
      over [1] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    %zero = arith.constant 0 : i32
    %s = gpuprim.reduce ordered %v init(%zero) : (i32) -> i32 {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      gpuprim.yield %c : i32
    }
    gpuprim.yield %s : i32
  } -> tensor<4x6xi32, #gpuprim.layout<aB8b>>
  return
}

// -----

func.func @no_rows(%x: tensor<4x6xi32>, %out: tensor<4x6xi32>) {
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4x6xi32>)
      domain [4, 6] writes [[[0], [1]]] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    %zero = arith.constant 0 : i32
    // expected-error @+1 {{needs the fused op to name dims in 'over'}}
    %s = gpuprim.reduce %v init(%zero) : (i32) -> i32 {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      gpuprim.yield %c : i32
    }
    gpuprim.yield %s : i32
  } -> tensor<4x6xi32>
  return
}

// -----

func.func @init_varies(%x: tensor<4x6xi32>, %out: tensor<4xi32>) {
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4xi32>)
      domain [4, 6] writes [[[0]]] over [1] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    // expected-error @+1 {{has an init that varies within a row}}
    %s = gpuprim.reduce %v init(%v) : (i32) -> i32 {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      gpuprim.yield %c : i32
    }
    gpuprim.yield %s : i32
  } -> tensor<4xi32>
  return
}

// -----

func.func @assertion_in_reduction(%x: tensor<4x6xi32>, %out: tensor<4xi32>) {
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4xi32>)
      domain [4, 6] writes [[[0]]] over [1] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    %zero = arith.constant 0 : i32
    %s = gpuprim.reduce %v init(%zero) : (i32) -> i32 {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      %ok = arith.constant true
    // expected-error @+1 {{cannot be in a reduction}}
      cf.assert %ok, "never"
      gpuprim.yield %c : i32
    }
    gpuprim.yield %s : i32
  } -> tensor<4xi32>
  return
}

// -----

func.func @narrow_reduction(%x: tensor<4x6xi32>, %out: tensor<4xi32>) {
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4xi32>)
      domain [4, 6] writes [[[0]]] over [1] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    %h = arith.trunci %v : i32 to i16
    %zero = arith.constant 0 : i16
    // expected-error @+1 {{unless it is ordered}}
    %s = gpuprim.reduce %h init(%zero) : (i16) -> i16 {
    ^bb0(%a: i16, %b: i16):
      gpuprim.yield %a : i16
    }
    %y = arith.extsi %s : i16 to i32
    gpuprim.yield %y : i32
  } -> tensor<4xi32>
  return
}

// -----

func.func @summary_with_no_label(%x: tensor<4x6xf32>, %out: tensor<4xf32>) {
  gpuprim.fused ins(%x : tensor<4x6xf32>) outs(%out : tensor<4xf32>)
      domain [4, 6] writes [[[0]]] over [1] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: f32):
    %zero = arith.constant 0.0 : f32
    // expected-error @+1 {{with a float and an integer}}
    %s = gpuprim.reduce %v init(%zero) : (f32) -> f32
        attributes {summary = "first_largest"} {
    ^bb0(%a: f32, %b: f32):
      gpuprim.yield %a : f32
    }
    gpuprim.yield %s : f32
  } -> tensor<4xf32>
  return
}

// -----

func.func @no_gather(%x: tensor<4x6xi32>, %out: tensor<4x6xi32>) {
  // expected-error @+1 {{input 0 must be used by exactly one gpuprim.gather}}
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4x6xi32>)
      domain [4, 6] writes [[[0], [1]]] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: tensor<*xi32>):
    %zero = arith.constant 0 : i32
    gpuprim.yield %zero : i32
  } -> tensor<4x6xi32>
  return
}

// -----

func.func @key_outside_rank(%x: tensor<4x6xi32>, %out: tensor<4x6xi32>) {
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4x6xi32>)
      domain [4, 6] writes [[[0], [1]]] maps [affine_map<(i, j) -> (0, j)>] {
  ^bb0(%v: tensor<*xi32>):
    %key = arith.constant 0 : i64
    // expected-error @+1 {{needs a key for each of its dims}}
    %s = gpuprim.gather %v[%key] dims [2] : tensor<*xi32>
    gpuprim.yield %s : i32
  } -> tensor<4x6xi32>
  return
}

// -----

func.func @gathered_dim_is_mapped(%x: tensor<4x6xi32>, %out: tensor<4x6xi32>) {
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4x6xi32>)
      domain [4, 6] writes [[[0], [1]]] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: tensor<*xi32>):
    %key = arith.constant 0 : i64
    // expected-error @+1 {{has a key for dim 0, which the fused op indexes too}}
    %s = gpuprim.gather %v[%key] dims [0] : tensor<*xi32>
    gpuprim.yield %s : i32
  } -> tensor<4x6xi32>
  return
}

// -----

func.func @scattered_dim_is_written(%x: tensor<4x6xi32>, %out: tensor<4x6xi32>) {
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4x6xi32>)
      domain [4, 6] writes [[[0], [1]]] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    %key = arith.constant 0 : i64
    // expected-error @+1 {{has a key for dim 0, which the fused op indexes too}}
    %s = gpuprim.scatter %v[%key] dims [0] : tensor<*xi32>
    gpuprim.yield %s : tensor<*xi32>
  } -> tensor<4x6xi32>
  return
}

// -----

func.func @scatter_unused(%x: tensor<4x6xi32>, %out: tensor<4x6xi32>) {
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4x6xi32>)
      domain [4, 6] writes [[[0], [1]]] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    %key = arith.constant 0 : i64
    // expected-error @+1 {{must be yielded once}}
    %s = gpuprim.scatter %v[%key] dims [0] : tensor<*xi32>
    gpuprim.yield %v : i32
  } -> tensor<4x6xi32>
  return
}

// -----

func.func @scatter_to_padding(%x: tensor<4x6xi32>, %out: tensor<4x6xi32, #gpuprim.layout<aB8b>>) {
  // expected-error @+1 {{cannot lead the op, since it is scattered to}}
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4x6xi32, #gpuprim.layout<aB8b>>)
      domain [4, 6] writes [[[], [1]]] maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    %key = arith.constant 0 : i64
    %s = gpuprim.scatter %v[%key] dims [0] : tensor<*xi32>
    gpuprim.yield %s : tensor<*xi32>
  } -> tensor<4x6xi32, #gpuprim.layout<aB8b>>
  return
}

// -----

func.func @scalar_of_other_type(%x: tensor<4x6xi32>, %out: tensor<4x6xi32>, %n: i64) {
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4x6xi32>)
      scalars(%n : i64) maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    // expected-error @+1 {{names no scalar of its type}}
    %s = gpuprim.scalar 0 : i32
    gpuprim.yield %s : i32
  } -> tensor<4x6xi32>
  return
}

// -----

func.func @wide_scalar(%x: tensor<4x6xi32>, %out: tensor<4x6xi32>, %n: i128) {
  gpuprim.fused ins(%x : tensor<4x6xi32>) outs(%out : tensor<4x6xi32>)
      scalars(%n : i128) maps [affine_map<(i, j) -> (i, j)>] {
  ^bb0(%v: i32):
    // expected-error @+1 {{has over 64 bits}}
    %s = gpuprim.scalar 0 : i128
    gpuprim.yield %v : i32
  } -> tensor<4x6xi32>
  return
}
