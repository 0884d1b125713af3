# RUN: %python %s
"""Strided tensors and views touch only their own elements."""

import itertools

import numpy as np
from harness import Program, Raw, integers, main, same
from numpy.lib.stride_tricks import as_strided


def view(buffer, shape, strides, offset=0):
    return as_strided(buffer[offset:], shape, [s * buffer.itemsize for s in strides])


def test_offsets_and_small_alignments():
    for offset, alignment in (1, 2), (2, 4), (8, 64):
        program = Program(f"""
          !src = tensor<4x32xf16, #gpuprim.layout<ab, strides = [33, 1], offset = 3>>
          !dst = tensor<4x32xf16,
                        #gpuprim.layout<ab, strides = [40, 1], offset = {offset}>>
          func.func @f(%x: !src {{gpuprim.alignment = {alignment}}},
                       %y: !dst {{gpuprim.alignment = {alignment}, gpuprim.tied = 0}})
              -> !dst {{
            %r = gpuprim.reorder %x into(%y) : !src -> !dst
            return %r : !dst
          }}""")
        assert (program.launches, program.workspace) == (1, 0)
        x, y = integers((2, 170), np.float16)
        result = program.run(Raw(x), Raw(y), raw=True)
        view(y, (4, 32), (40, 1), offset)[:] = view(x, (4, 32), (33, 1), 3)
        same(result.view(np.float16), y)


def test_more_run_time_strides_than_a_kernel_takes():
    names = [f"%x{n}" for n in range(70)]
    arguments = ", ".join(f"{name}: !view" for name in names)
    program = Program(f"""
      !view = tensor<2x3xf32, #gpuprim.layout<ab, strides = [?, ?], offset = ?>>
      func.func @f({arguments}) -> tensor<2x3xf32> {{
        %r = gpuprim.sum {", ".join(names)}
            : {", ".join(["!view"] * len(names))} -> tensor<2x3xf32>
        return %r : tensor<2x3xf32>
      }}""")
    assert program.workspace, "expected a partial sum"
    x = integers(256, np.float32)
    places = [((7 + n, 1 + n % 3), n) for n in range(len(names))]
    result = program.run(*(Raw(x, None, *place) for place in places))
    same(result, sum(view(x, (2, 3), *place) for place in places))


def test_more_derived_strides_than_a_kernel_takes():
    """Each pair of blocks has strides of its own, which the kernel must compute."""
    blocks = list(itertools.product(range(2, 10), repeat=2))
    names = [f"%x{n}" for n in range(len(blocks))]
    plain = "tensor<?x?x?x?xf32>"
    types = [f"{plain[:-1]}, #gpuprim.layout<dBcA{a}a{b}b>>" for a, b in blocks]
    arguments = ", ".join(map(": ".join, zip(names, types, strict=True)))
    program = Program(f"""
      func.func @f({arguments}) -> {plain} {{
        %r = gpuprim.sum {", ".join(names)} : {", ".join(types)} -> {plain}
        return %r : {plain}
      }}""")
    assert program.workspace == 0

    def pack(x, a, b):
        x = np.pad(x, [(0, -len(x) % a), (0, -x.shape[1] % b), (0, 0), (0, 0)])
        split = x.reshape(len(x) // a, a, -1, b, *x.shape[2:])
        return split.transpose(5, 2, 4, 0, 1, 3)

    shape = (11, 7, 3, 5)
    xs = integers((len(blocks), *shape), np.float32)
    packed = (pack(x, *pair) for x, pair in zip(xs, blocks, strict=True))
    same(program.run(*(Raw(x, shape) for x in packed)), xs.sum(0))


def test_gaps_of_an_untied_destination():
    program = Program("""
      !dst = tensor<3x17xi32, #gpuprim.layout<ab, strides = [40, 2]>>
      func.func @f(%x: tensor<3x17xi32>, %old: !dst) -> !dst {
        %r = gpuprim.reorder %x into(%old) : tensor<3x17xi32> -> !dst
        return %r : !dst
      }""")
    x, old = integers((3, 17), np.int32), integers(113, np.int32)
    result = program.run(x, Raw(old), raw=True)
    view(old, (3, 17), (40, 2))[:] = x
    same(result.view(np.int32)[:113], old)


def test_gaps_survive_a_trip_through_the_workspace():
    program = Program("""
      !t = tensor<3x6xi32, #gpuprim.layout<ab, strides = [20, 3], offset = 2>>
      func.func @f(%x: !t {gpuprim.tied = 0}) -> !t {
        %r = gpuprim.shuffle %x into(%x) {axis = 1, group_size = 2} : !t -> !t
        return %r : !t
      }""")
    assert program.launches == 2
    x = integers(64, np.int32)
    result = program.run(Raw(x), raw=True)
    elements = view(x, (3, 6), (20, 3), 2)
    elements[:] = elements[:, [0, 2, 4, 1, 3, 5]]
    same(result.view(np.int32), x)


def test_gaps_seen_through_the_physical_tensor():
    program = Program("""
      !even = tensor<5xi32, #gpuprim.layout<a, strides = [2]>>
      !whole = tensor<10xi32>
      func.func @f(%x: tensor<5xi32>, %y: !whole) -> !whole {
        %doubled = gpuprim.binary add %y, %y : !whole, !whole -> !whole
        %old = gpuprim.from_physical %doubled : !whole -> !even
        %new = gpuprim.reorder %x into(%old) : tensor<5xi32> -> !even
        %mixed = gpuprim.to_physical %new : !even -> !whole
        %r = gpuprim.binary sub %mixed, %doubled : !whole, !whole -> !whole
        return %r : !whole
      }""")
    x, y = integers(5, np.int32), integers(10, np.int32)
    expected = np.zeros(10, np.int32)
    expected[::2] = x - 2 * y[::2]
    same(program.run(x, y), expected)


def test_stride_zero():
    for stride, given in ("0", None), ("?", (0, 1)):
        program = Program(f"""
          !src = tensor<3x4xf32, #gpuprim.layout<ab, strides = [{stride}, 1]>>
          func.func @f(%x: !src) -> tensor<3x4xf32> {{
            %r = gpuprim.reorder %x : !src -> tensor<3x4xf32>
            return %r : tensor<3x4xf32>
          }}""")
        row = integers(4, np.float32)
        same(program.run(Raw(row, strides=given)), np.tile(row, (3, 1)))


def test_empty_tensors():
    program = Program("""
      !t = tensor<3x0x5xf32>
      func.func @f(%x: !t, %y: !t) -> (!t, !t) {
        %r = gpuprim.binary add %x, %y : !t, !t -> !t
        return %r, %x : !t, !t
      }""")
    assert (program.launches, program.workspace) == (0, 0)
    x = np.zeros((3, 0, 5), np.float32)
    same(program.run(x, x), [x, x])


main(globals())
