# RUN: %python %s
"""Large gathers and scatters get plans that keep strips whole, and NumPy's values."""

import re

import numpy as np
from harness import RANDOM, integers, main, same
from rows import Function, element_type

TARGETS = ["xe-hpg", "xe-hpc", "sm_90"]


def check(f, plan, expected):
    for target in TARGETS:
        (result,) = f.compile(target).run(*(each.copy() for each in f.data))
        same(result, expected, target)
        assert re.search(plan, f.explanation), f.explanation


def check_bad_key(f, keys, extent):
    keys[-1] = extent
    f.faults("lookup")


def gather(table, keys, places, along, dynamic=()):
    """`places` has the result's dim for each of the table's, and `along` the keys'."""
    element, keyed = element_type(table.dtype), places.index(along)
    f = Function()
    read, extents = f.argument(table, dynamic)
    order, (extents[keyed],) = f.argument(keys, [0] if keyed in dynamic else [])
    domain = [extents[places.index(dim)] for dim in range(table.ndim)]
    body = f"""^bb0(%key: i64, %table: tensor<*x{element}>):
      %x = gpuprim.gather %table[%key] dims [{keyed}] {{origin = "lookup"}}
          : tensor<*x{element}>
      gpuprim.yield %x : {element}"""
    ins = [(order, [along]), (read, ["0" if dim == along else dim for dim in places])]
    f.fused(domain, ins, [(f.empty(domain, element), range(table.ndim))], body)
    return f, np.take(table, keys, keyed).transpose(np.argsort(places))


def test_gathered_pages_are_transposed_through_slm():
    cases = [
        (np.float16, 64, 128, ()),
        (np.int8, 97, 131, ()),
        (np.float32, 45, 67, [0]),
    ]
    for dtype, rows, columns, dynamic in cases:
        table, keys = integers((300, rows, columns), dtype), RANDOM.permutation(300)
        f, expected = gather(table, keys[:257], [0, 2, 1], 0, dynamic)
        check(f, "input 1: through SLM", expected)
        check_bad_key(f, keys[:257], 300)


def test_columns_are_picked_from_slm():
    for dtype, columns, dynamic in [(np.float16, 2048, ()), (np.int8, 3001, [0])]:
        table = integers((1501, columns), dtype)
        keys = RANDOM.integers(0, columns, columns - 8)
        f, expected = gather(table, keys, [0, 1], 1, dynamic)
        check(f, "input 1: through SLM", expected)
        check_bad_key(f, keys, columns)


def scatter(shape, along):
    x, keys = integers(shape, np.float16), RANDOM.permutation(shape[along])
    f = Function()
    read, domain = f.argument(x)
    body = f"""^bb0(%key: i64, %x: f16):
      %stored = gpuprim.scatter %x[%key] dims [{along}] : tensor<*xf16>
      gpuprim.yield %stored : tensor<*xf16>"""
    ins = [(f.argument(keys)[0], [along]), (read, [0, 1])]
    writes = [[] if dim == along else dim for dim in range(2)]
    f.fused(domain, ins, [(f.argument(np.zeros_like(x))[0], writes)], body)
    return f, np.take(x, np.argsort(keys), along)


def test_a_scatter_within_rows_follows_the_rows():
    f, expected = scatter((100_003, 12), along=1)
    check(f, "input 1: direct", expected)


def test_neighbours_store_neighbours_of_a_misaligned_row():
    f, expected = scatter((3001, 673), along=0)
    check(f, "input 1: direct, in 2 B loads", expected)


main(globals())
