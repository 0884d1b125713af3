# RUN: %python %s
"""Inputs with a set are read only inside it: pads and concatenations."""

import numpy as np
from harness import Program, blocked, integers, main, same


def either(lhs, rhs, result, dims, lhs_index, rhs_index, margin, sizes="", symbols=""):
    """Takes `lhs` where `margin` is negative. %a0... and %b0... are the extents."""
    element = result.split(",")[0].rsplit("x")[-1].rstrip(">")
    extents = [
        f"%c{name}{dim} = arith.constant {dim} : index\n"
        f"%{name}{dim} = tensor.dim %{name}, %c{name}{dim} : {tensor}"
        for name, tensor in (("a", lhs), ("b", rhs))
        for dim in range(tensor.split(",")[0].count("x"))
    ]
    before = f"affine_set<{dims} : ({margin} <= -1)>"
    return Program(f"""
      func.func @f(%a: {lhs}, %b: {rhs}) -> {result} {{
        {" ".join(extents)}
        %both = arith.addi %a1, %b1 : index
        %empty = tensor.empty({sizes}) : {result}
        %r = gpuprim.fused ins(%a, %b : {lhs}, {rhs}) outs(%empty : {result}) {symbols}
            maps [affine_map<{dims} -> {lhs_index}>, affine_map<{dims} -> {rhs_index}>]
            where [{before}, affine_set<{dims} : ({margin} >= 0)>] {{
        ^bb0(%x: {element}, %y: {element}):
          %isFirst = gpuprim.inside {before}
          %v = arith.select %isFirst, %x, %y : {element}
          gpuprim.yield %v : {element}
        }} -> {result}
        return %r : {result}
      }}""")


def test_concatenation_into_blocks():
    a, b = integers((2, 5, 9, 31), np.float16), integers((2, 14, 9, 31), np.float16)
    program = either(
        "tensor<2x5x9x31xf16>",
        "tensor<2x14x9x31xf16>",
        "tensor<2x19x9x31xf16, #gpuprim.layout<nChw8c>>",
        "(n, c, h, w)",
        "(n, c, h, w)",
        "(n, c - 5, h, w)",
        "c - 5",
    )
    same(program.run(a, b), blocked(np.concatenate([a, b], 1), 8))


def test_interleaving():
    a, b = integers((2, 300, 58), np.float32)
    halves = "(i, j floordiv 2)"
    types = ["tensor<300x58xf32>"] * 2 + ["tensor<300x116xf32>"]
    program = either(*types, "(i, j)", halves, halves, "j mod 2 - 1")
    same(program.run(a, b), np.stack([a, b], 2).reshape(300, 116))


def test_concatenation_at_any_size():
    program = either(
        *["tensor<?x?xi8>"] * 3,
        "(i, j)[rows, columns, first]",
        "(i, j)",
        "(i, j - first)",
        "j - first",
        "%a0, %both",
        "symbols(%a1)",
    )
    for rows, first, second in (3, 5, 9), (700, 64, 32), (4, 0, 7), (4, 16, 0):
        a, b = integers((rows, first), np.int8), integers((rows, second), np.int8)
        same(program.run(a, b), np.concatenate([a, b], 1))


def test_empty_input():
    b = integers((3, 4), np.float32)
    types = ["tensor<3x0xf32>"] + ["tensor<3x4xf32>"] * 2
    program = either(*types, "(i, j)", "(i, j)", "(i, j)", "j")
    same(program.run(np.zeros((3, 0), np.float32), b), b)


main(globals())
