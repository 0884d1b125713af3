# RUN: %python %s
"""Plans that share loads and work, or store through SLM, give NumPy's values."""

import re

import numpy as np
from harness import RANDOM, integers, main, same
from rows import Function, affine, element_type, reduce, widen

TARGETS = ["xe-hpg", "xe-hpc", "sm_90"]


def check(f, plan, *expected):
    """Some target's plan must match `plan`, or the test shows nothing."""
    explanations = ""
    for target in TARGETS:
        results = f.compile(target).run(*(each.copy() for each in f.data))
        for result, wanted in zip(results, expected, strict=True):
            same(result, wanted, target)
        explanations += f.explanation
    assert re.search(plan, explanations), explanations


def test_pairs_come_from_one_load():
    for dtype, dynamic in [(np.int8, ()), (np.float16, (0,)), (np.float32, ())]:
        x, element = integers((301, 256), dtype), element_type(np.dtype(dtype))
        f = Function()
        read, (rows, _) = f.argument(x, dynamic)
        body = f"""^bb0(%x: {element}, %y: {element}):
          {widen("a", "x", element)} {widen("b", "y", element)}
          %d = arith.subf %a, %b : f32
          %h = arith.truncf %d : f32 to f16
          gpuprim.yield %h : f16"""
        ins = [(read, [0, "d1 * 2"]), (read, [0, "d1 * 2 + 1"])]
        f.fused([rows, 128], ins, [(f.empty([rows, 128], "f16"), [0, 1])], body)
        check(f, "picked from", np.float16(x[:, ::2]) - np.float16(x[:, 1::2]))


def test_windows_reach_past_both_ends():
    inside = "affine_set<(d0, d1, d2) : (d1 * 2 + d2 - 2 >= 0, 129 - d1 * 2 - d2 >= 0)>"
    body = f"""^bb0(%x: f16): {widen("v", "x", "f16")}
      %inside = gpuprim.inside {inside}
      %zero = arith.constant 0.0 : f32
      %term = arith.select %inside, %v, %zero : f32 {reduce("s", "term", "sum")}
      gpuprim.yield %s : f32"""
    x = integers((5003, 128), np.float16)
    padded = np.pad(x.astype(np.float32), [(0, 0), (2, 2)])
    for dynamic in [(), (0,)]:
        f = Function()
        read, (rows, _) = f.argument(x, dynamic)
        ins, outs = (
            [(read, [0, "d1 * 2 + d2 - 2"])],
            [(f.empty([rows, 64], "f32"), [0, 1])],
        )
        f.fused([rows, 64, 5], ins, outs, body, over=[2], where=[inside])
        check(f, "picked from", sum(padded[:, k : k + 128 : 2] for k in range(5)))


def test_a_column_divides_many_rows():
    body = f"""^bb0(%x: f16, %scale: f32): {widen("v", "x", "f16")}
      %column = gpuprim.index {affine(2, [1])}
      %shift = arith.sitofp %column : i64 to f32
      %divisor = arith.addf %scale, %shift : f32
      %q = arith.divf %v, %divisor : f32
      gpuprim.yield %q : f32"""
    for columns, dynamic in [(320, ()), (42, ()), (1024, (0,))]:
        x = integers((3_000_017 // columns, columns), np.float16)
        scale = RANDOM.random(columns, np.float32) + 1
        f = Function()
        read, domain = f.argument(x, dynamic)
        ins = [(read, [0, 1]), (f.argument(scale)[0], [1])]
        f.fused(domain, ins, [(f.empty(domain, "f32"), [0, 1])], body)
        check(f, "tile: [0-9]+ x", x / (scale + np.arange(columns, dtype=np.float32)))


def test_short_odd_rows_leave_through_slm():
    body = f"""^bb0(%x: f16): {widen("v", "x", "f16")} {reduce("m", "v", "max")}
      %d = arith.subf %m, %v : f32
      %h = arith.truncf %d : f32 to f16
      %b = arith.fptosi %v : f32 to i8
      gpuprim.yield %h, %b : f16, i8"""
    for length, dynamic in [(5, ()), (21, (0,)), (9, (0, 1))]:
        x = integers((100_003, length), np.float16)
        f = Function()
        read, domain = f.argument(x, dynamic)
        outs = [(read, [0, 1]), (f.empty(domain, "i8"), [0, 1])]
        f.fused(domain, [(read, [0, 1])], outs, body, over=[1])
        check(f, "output: through SLM", x.max(1, keepdims=True) - x, x.astype(np.int8))


def test_columns_that_no_shuffle_reaches():
    """With 3 or 9 vectors side by side, a few work-items relay the slots."""
    body = f"""^bb0(%x: f16): {widen("v", "x", "f16")} {reduce("m", "v", "max")}
      %d = arith.subf %m, %v : f32 {reduce("s", "d", "sum")}
      %y = arith.addf %s, %v : f32
      gpuprim.yield %y : f32"""
    for shape in [(1001, 128, 72), (1001, 157, 24), (300, 3001, 3)]:
        x = integers(shape, np.float16)
        f = Function()
        read, domain = f.argument(x)
        f.fused(
            domain,
            [(read, range(3))],
            [(f.empty(domain, "f32"), range(3))],
            body,
            over=[1],
        )
        distances = x.max(1, keepdims=True).astype(np.float32) - x
        check(f, "relayed", distances.sum(1, keepdims=True) + x)


def test_groups_of_channels_about_their_mean():
    """Each channel of a group has chunks of its own, and a summary of squares."""
    body = f"""^bb0(%x: f16): {widen("v", "x", "f16")} {reduce("s", "v", "sum")}
      %count = arith.constant 60006.0 : f32
      %mean = arith.divf %s, %count : f32
      %d = arith.subf %v, %mean : f32
      %square = arith.mulf %d, %d : f32 {reduce("t", "square", "sum")}
      %variance = arith.divf %t, %count : f32
      %y = arith.addf %variance, %v : f32
      gpuprim.yield %y : f32"""
    x = (RANDOM.normal(0, 4, (2, 10001, 8, 6)) + 20 * np.arange(6)).astype(np.float16)
    expected = x.astype(np.float64).var((1, 3), keepdims=True) + x
    for dynamic in [(), (0,)]:
        f = Function()
        read, domain = f.argument(x, dynamic)
        outs = [(f.empty(domain, "f32"), range(4))]
        f.fused(domain, [(read, range(4))], outs, body, over=[1, 3])
        (y,) = f.compile("xe-hpc").run()
        np.testing.assert_allclose(y, expected, 1e-6)
        assert "fusion 3" in f.explanation


main(globals())
