# RUN: %python %s
"""Hand-written gpuprim.fused ops give the values that their maps and bodies say."""

import numpy as np
from harness import Program, blocked, integers, main, same


def fused(inputs, outputs, maps, body, sizes=""):
    """A function of one fused op. `sizes` names the outputs' `?` extents."""
    arguments = [f"%in{i}" for i in range(len(inputs))]
    results = [f"%r#{i}" for i in range(len(outputs))]
    empties = [f"%out{i}" for i in range(len(outputs))]
    lines = [
        f"%c{dim} = arith.constant {dim} : index\n"
        f"%d{dim} = tensor.dim %in0, %c{dim} : {inputs[0]}"
        for dim in range(sizes.count("%"))
    ] + [
        f"{e} = tensor.empty({sizes}) : {t}"
        for e, t in zip(empties, outputs, strict=True)
    ]
    signature = ", ".join(f"{a}: {t}" for a, t in zip(arguments, inputs, strict=True))
    ins = f"ins({', '.join(arguments)} : {', '.join(inputs)})" if inputs else ""
    types = ", ".join(outputs)
    return Program(f"""
      func.func @f({signature}) -> ({types}) {{
        {" ".join(lines)}
        %r:{len(outputs)} = gpuprim.fused {ins} outs({", ".join(empties)} : {types})
            maps [{", ".join(f"affine_map<{m}>" for m in maps)}] {{
          {body}
        }} -> {types}
        return {", ".join(results)} : {types}
      }}""")


def gather(source, result, index_map, sizes=""):
    element = source.split(",")[0].rsplit("x")[-1].rstrip(">")
    body = f"^bb0(%x: {element}): gpuprim.yield %x : {element}"
    return fused([source], [result], [index_map], body, sizes)


def test_results_of_three_widths():
    program = fused(
        ["tensor<6x38xf32>"],
        ["tensor<38x6xf64>", "tensor<38x6xi8>", "tensor<38x6xi4>"],
        ["(d0, d1) -> (d1, d0)"],
        """^bb0(%x: f32):
           %wide = arith.extf %x : f32 to f64
           %byte = gpuprim.convert %x : f32 to i8
           %nibble = gpuprim.convert %x : f32 to i4
           gpuprim.yield %wide, %byte, %nibble : f64, i8, i4""",
    )
    x = integers((6, 38), np.float32)
    wide, byte, nibbles = program.run(x)
    same(wide, x.T.astype(np.float64))
    same(byte, x.T.astype(np.int8))
    codes = np.clip(x.T, -8, 7).astype(np.int8).view(np.uint8) & 15
    same(nibbles, codes[:, ::2] | codes[:, 1::2] << 4)


def test_index_without_inputs():
    program = fused(
        [],
        ["tensor<2x5x3x3xi32, #gpuprim.layout<nChw8c>>"],
        [],
        """%i = gpuprim.index
             affine_map<(n, c, h, w) -> ((n * 45 + c * 9 + h * 3 + w - 40) floordiv 7)>
           %low = arith.trunci %i : i64 to i32
           gpuprim.yield %low : i32""",
    )
    expected = (np.arange(90, dtype=np.int32).reshape(2, 5, 3, 3) - 40) // 7
    same(program.run(), blocked(expected, 8))


def test_index_beyond_32_bits_at_run_time():
    program = fused(
        ["tensor<?xi32>"],
        ["tensor<?xi32>"],
        ["(i) -> (i)"],
        """^bb0(%unused: i32):
           %i = gpuprim.index
             affine_map<(i)[n] -> (((n - 1 - i) * 1000003) floordiv 7)>
           %low = arith.trunci %i : i64 to i32
           gpuprim.yield %low : i32""",
        "%d0",
    )
    expected = np.arange(5000)[::-1] * 1000003 // 7
    same(program.run(np.zeros(5000, np.int32)), expected.astype(np.int32))


def test_rank_zero():
    x = integers((4, 5), np.float32)
    same(gather("tensor<4x5xf32>", "tensor<f32>", "() -> (2, 3)").run(x), x[2, 3])


def test_reversed():
    x = integers((37, 70), np.float16)
    index_map = "(d0, d1) -> (36 - d1, 69 - d0)"
    program = gather("tensor<37x70xf16>", "tensor<70x37xf16>", index_map)
    same(program.run(x), x[::-1, ::-1].T)


def test_reversed_at_any_size():
    index_map = "(d0, d1)[s0, s1] -> (d0, s1 - 1 - d1)"
    program = gather("tensor<?x?xi8>", "tensor<?x?xi8>", index_map, "%d0, %d1")
    for shape in (3, 19), (600, 64):
        x = integers(shape, np.int8)
        same(program.run(x), x[:, ::-1])


def test_slice_into_padding():
    x = integers((2, 20, 9, 9), np.float32)
    program = gather(
        "tensor<2x20x9x9xf32>",
        "tensor<2x7x4x3xf32, #gpuprim.layout<nChw16c>>",
        "(n, c, h, w) -> (n, 19 - 3 * c, 2 * h + 1, w + 5)",
    )
    same(program.run(x), blocked(x[:, ::-3, 1::2, 5:8], 16))


def test_slice_from_a_high_nibble():
    codes = integers((5, 40), np.uint8) & 15
    program = gather("tensor<5x40xi4>", "tensor<5x34xi4>", "(d0, d1) -> (d0, d1 + 3)")
    sliced = program.run(codes[:, ::2] | codes[:, 1::2] << 4)
    same(sliced, codes[:, 3:37:2] | codes[:, 4:37:2] << 4)


def test_overlapping_windows():
    x = integers(300, np.float32)
    program = gather(
        "tensor<300xf32>", "tensor<40x100xf32>", "(d0, d1) -> (d0 + 2 * d1)"
    )
    same(program.run(x), x[np.add.outer(np.arange(40), 2 * np.arange(100))])


main(globals())
