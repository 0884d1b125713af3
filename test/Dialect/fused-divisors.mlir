// RUN: gpuprim-opt %s --split-input-file --verify-diagnostics

func.func @zero_at_this_extent(%a: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{divisors must be positive}}
  %r = gpuprim.fused ins(%a : tensor<8xf32>) outs(%a : tensor<8xf32>)
      maps [affine_map<(d0)[s0] -> (d0 mod (s0 - 8))>] {
  ^bb0(%x: f32):
    gpuprim.yield %x : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// -----

func.func @negative_at_this_extent(%a: tensor<?x8xi32>) -> tensor<?x8xi32> {
  %r = gpuprim.fused outs(%a : tensor<?x8xi32>) maps [] {
    // expected-error @+1 {{divisors must be positive}}
    %i = gpuprim.index affine_map<(d0, d1)[s0, s1] -> (d0 floordiv (s1 - 11))>
    %low = arith.trunci %i : i64 to i32
    gpuprim.yield %low : i32
  } -> tensor<?x8xi32>
  return %r : tensor<?x8xi32>
}

// -----

func.func @empty_divides_nothing(%a: tensor<0xf32>) -> tensor<0xf32> {
  %r = gpuprim.fused ins(%a : tensor<0xf32>) outs(%a : tensor<0xf32>)
      maps [affine_map<(d0)[s0] -> ((d0 + 1) mod s0)>] {
  ^bb0(%x: f32):
    gpuprim.yield %x : f32
  } -> tensor<0xf32>
  return %r : tensor<0xf32>
}
