# RUN: %python %s
"""Writing a result in an argument's buffer changes no value."""

import random

import numpy as np
from harness import Program, integers, main, same


def shuffle(x):
    return x.reshape(len(x), -1, 2).swapaxes(1, 2).reshape(x.shape)


def test_in_place_needs_no_workspace():
    program = Program("""
      !t = tensor<33x70xf32>
      func.func @f(%x: !t, %total: !t {gpuprim.tied = 0}) -> !t {
        %r = gpuprim.reorder %x into(%total) {beta = 0.5 : f32} : !t -> !t
        return %r : !t
      }""")
    assert (program.launches, program.workspace) == (1, 0)
    x, total = integers((2, 33, 70), np.float32)
    same(program.run(x, total), x + total / 2)


def test_transpose_in_place():
    program = Program("""
      !dst = tensor<130x70xf32, #gpuprim.layout<ba>>
      func.func @f(%x: tensor<130x70xf32> {gpuprim.tied = 0}) -> !dst {
        %r = gpuprim.reorder %x : tensor<130x70xf32> -> !dst
        return %r : !dst
      }""")
    assert program.launches == 2
    x = integers((130, 70), np.float32)
    same(program.run(x), x.T)


def test_narrowing_in_place():
    program = Program("""
      func.func @f(%x: tensor<9000xf32> {gpuprim.tied = 0}) -> tensor<9000xi8> {
        %r = gpuprim.reorder %x : tensor<9000xf32> -> tensor<9000xi8>
        return %r : tensor<9000xi8>
      }""")
    x = integers(9000, np.float32)
    same(program.run(x), x.astype(np.int8))


def test_swap():
    program = Program("""
      !t = tensor<50xi32>
      func.func @f(%a: !t {gpuprim.tied = 0}, %b: !t {gpuprim.tied = 1})
          -> (!t, !t, !t) {
        return %b, %a, %a : !t, !t, !t
      }""")
    a, b = integers((2, 50), np.int32)
    same(program.run(a, b), [b, a, a])


def make_random_function(generator, inputs):
    """Returns a function of random ops, results and ties, and its results."""
    values = {f"%x{i}": x for i, x in enumerate(inputs)}
    ties = generator.sample([0, 1, 2, None, None], len(inputs))
    arguments = [
        f"{value}: !t" + ("" if tie is None else f" {{gpuprim.tied = {tie}}}")
        for value, tie in zip(values, ties, strict=True)
    ]
    lines = []
    for number in range(generator.randint(1, 6)):
        a, b = generator.choices(list(values), k=2)
        op, value = generator.choice(
            [
                (f"binary sub {a}, {b} : !t, !t", values[a] - values[b]),
                (f"shuffle {a} {{axis = 1, group_size = 2}} : !t", shuffle(values[a])),
                (
                    f"reorder {a} into({b}) {{beta = 2.0 : f32}} : !t",
                    values[a] + 2 * values[b],
                ),
            ]
        )
        lines.append(f"%v{number} = gpuprim.{op} -> !t")
        values[f"%v{number}"] = value
    results = generator.choices(list(values), range(1, len(values) + 1), k=3)
    text = f"""
      func.func @f({", ".join(arguments)}) -> (!t, !t, !t) {{
        {" ".join(lines)}
        return {", ".join(results)} : !t, !t, !t
      }}"""
    return text, [values[result] for result in results]


def test_random_hazards():
    generator = random.Random(0)
    inputs = integers((3, 2, 3000), np.float32)
    for number in range(16):
        text, expected = make_random_function(generator, inputs)
        flags = ["--no-fuse"] * (number % 2)
        program = Program("!t = tensor<2x3000xf32>" + text, *flags)
        same(program.run(*inputs), expected, text)


main(globals())
