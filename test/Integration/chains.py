# RUN: %python %s
"""Chains of primitives are one launch, with no workspace."""

import numpy as np
from harness import Program, blocked, integers, main, same


def test_sum_of_twelve_layouts_and_scales():
    shape = (2, 19, 5, 7)
    layouts = {
        "nchw": lambda x: x,
        "nhwc": lambda x: x.transpose(0, 2, 3, 1),
        "nChw16c": lambda x: blocked(x, 16),
        "nChw8c": lambda x: blocked(x, 8),
    }
    dtypes = {"f32": np.float32, "f16": np.float16, "i8": np.int8}
    types, inputs, scales = [], [], []
    expected = np.zeros(shape, np.float32)
    for tag, lay_out in layouts.items():
        for name, dtype in dtypes.items():
            x = integers(shape, dtype)
            types.append(f"tensor<2x19x5x7x{name}, #gpuprim.layout<{tag}>>")
            inputs.append(lay_out(x))
            scales.append(0.25 * len(types))
            expected += x.astype(np.float32) * np.float32(scales[-1])

    arguments = ", ".join(f"%x{i}: {each}" for i, each in enumerate(types))
    program = Program(f"""
      !dst = tensor<2x19x5x7xf32, #gpuprim.layout<nChw16c>>
      func.func @f({arguments}) -> !dst {{
        %r = gpuprim.sum {", ".join(f"%x{i}" for i in range(12))}
            {{scales = array<f32: {", ".join(map(str, scales))}>}}
            : {", ".join(types)} -> !dst
        return %r : !dst
      }}""")
    assert (program.launches, program.workspace) == (1, 0)
    same(program.run(*inputs), blocked(expected, 16))


def test_rnn_weights_with_compensation():
    program = Program("""
      !src = tensor<2x1x37x3x11xf32, #gpuprim.layout<ldgoi>>
      !scales = tensor<1x1x1x3x11xf32>
      !dst = tensor<2x1x37x3x11xi8, #gpuprim.layout<ldigo, compensation = [rnn : 27]>>
      func.func @f(%w: !src, %s: !scales) -> !dst {
        %r = gpuprim.rnn_weights_reorder %w scale(%s : !scales) : !src -> !dst
        return %r : !dst
      }""")
    assert (program.launches, program.workspace) == (1, 0)
    weights = integers((2, 1, 37, 3, 11), np.float32)
    scales = integers((1, 1, 1, 3, 11), np.float32) / 32
    stored = np.rint(weights * scales).clip(-128, 127).astype(np.int8)

    result = program.run(weights.transpose(0, 1, 3, 4, 2), scales)
    same(result[: stored.size], stored.ravel())
    # 2442 bytes of weights, so the trailer starts at the next multiple of 4.
    same(result[2444:].view(np.float32), stored.sum(2, dtype=np.float32).ravel())


def test_reorder_add_relu_shuffle_quantize():
    source = """
      !src = tensor<2x24x5x7xf16, #gpuprim.layout<nhwc>>
      !bias = tensor<1x24x1x1xf32>
      !wide = tensor<2x24x5x7xf32>
      !dst = tensor<2x24x5x7xui8, #gpuprim.layout<nChw16c>>
      func.func @f(%x: !src, %b: !bias, %s: tensor<f32>, %z: tensor<i32>) -> !dst {
        %0 = gpuprim.reorder %x : !src -> !wide
        %1 = gpuprim.binary add %0, %b : !wide, !bias -> !wide
        %2 = gpuprim.eltwise relu %1 : !wide -> !wide
        %3 = gpuprim.shuffle %2 {axis = 1, group_size = 4} : !wide -> !wide
        %4 = gpuprim.reorder %3 dst_scale(%s : tensor<f32>)
            dst_zero_point(%z : tensor<i32>) : !wide -> !dst
        return %4 : !dst
      }"""
    x, bias = integers((2, 24, 5, 7), np.float16), integers((1, 24, 1, 1), np.float32)
    positive = np.maximum(x + bias, 0)
    shuffled = positive.reshape(2, 6, 4, 5, 7).swapaxes(1, 2).reshape(x.shape)
    expected = blocked(np.rint(shuffled * 2 + 3).clip(0, 255).astype(np.uint8), 16)
    inputs = x.transpose(0, 2, 3, 1), bias, np.float32(0.5), np.int32(3)

    fused, unfused = Program(source), Program(source, "--no-fuse")
    assert (fused.launches, fused.workspace) == (1, 0)
    # Four intermediates of 6720 bytes share two slots.
    assert (unfused.launches, unfused.workspace) == (5, 2 * 6720)
    same(fused.run(*inputs), expected)
    same(unfused.run(*inputs), expected)


def test_sum_of_a_thousand():
    count = 1000
    names = [f"%x{i}" for i in range(count)]
    program = Program(f"""
      !t = tensor<37xi8>
      func.func @f({", ".join(name + ": !t" for name in names)}) -> tensor<37xi32> {{
        %r = gpuprim.sum {", ".join(names)}
            : {", ".join(["!t"] * count)} -> tensor<37xi32>
        return %r : tensor<37xi32>
      }}""")
    # A kernel for xe-hpc takes 192 buffers.
    assert program.launches == 6
    inputs = integers((count, 37), np.int8)
    same(program.run(*inputs), inputs.sum(0, dtype=np.int32))


main(globals())
