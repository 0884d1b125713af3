# RUN: %python %s
"""Concatenations, insertions and reshapes move no more bytes than they must."""

import numpy as np
from graph_builder import Graph, Late, along
from harness import Program, Raw, integers, main, same


def argument(graph, *shape):
    dynamic = tuple(isinstance(extent, Late) for extent in shape)
    return graph.argument(integers(shape, np.int32), dynamic)


def square(graph, x):
    return graph.elementwise("%r = arith.muli %a, %a : i32", x.value**2, x)


def costs(program):
    return program.launches, program.workspace, program.moved


def test_producers_write_into_a_concat():
    graph = Graph()
    pieces = [square(graph, argument(graph, 3, 32 + i % 2)) for i in range(12)]
    whole = graph.concat(1, *pieces)
    assert costs(graph.check([whole])) == (1, 0, 2 * whole.value.nbytes)


def test_concat_of_run_time_sizes():
    graph = Graph()
    pieces = [argument(graph, Late(rows), 32) for rows in (3, 0, 5)]
    whole = graph.concat(0, *pieces)
    turned = graph.transpose(graph.concat(0, *pieces[::-1]), (1, 0))
    assert graph.check([whole, turned]).workspace == 0


def test_concat_refuses_unlike_pieces():
    graph = Graph()
    whole = graph.concat(0, argument(graph, 2, Late(4)), argument(graph, 2, Late(4)))
    one, first, second = (x.value for x in graph.arguments)
    program = Program(graph.get_text([whole]))
    program.refuses("the inputs must agree in dim 1", one, first, second[:, :3])


def test_append_to_a_tied_cache():
    graph = Graph()
    cache = argument(graph, 4, 100, 8)
    token = square(graph, argument(graph, 4, 8))
    result = graph.insert(token, cache, along(cache, 1, Late(99), 1))
    program = graph.check([result], {cache: 0})
    assert program.workspace == 0
    # With twice the offset.
    rest = [x.value for x in graph.arguments[1:]]
    program.refuses("must lie within the destination", np.zeros(2, np.int8), *rest)


def test_update_a_slice_in_place():
    graph = Graph()
    x = argument(graph, 50, 40)
    window = [(3, 5, 2), (1, 33, 1)]
    result = graph.insert(square(graph, graph.slice(x, window)), x, window)
    assert costs(graph.check([result], {x: 0})) == (1, 0, 2 * 5 * 33 * 4)


def test_shift_within_a_tensor():
    graph = Graph()
    x = argument(graph, 9000)
    result = graph.insert(graph.slice(x, [(0, 4000, 1)]), x, [(1, 4000, 1)])
    assert costs(graph.check([result], {x: 0})) == (2, 16000, 4 * 16000)


def test_insertion_into_what_is_still_needed():
    graph = Graph()
    x = argument(graph, 50, 40)
    result = graph.insert(argument(graph, 10, 40), x, along(x, 0, 40, 10))
    assert costs(graph.check([result])) == (1, 0, 2 * x.value.nbytes)


def test_chain_that_is_the_identity():
    graph = Graph()
    x = argument(graph, 6, 40)
    turned = graph.transpose(graph.split_dim(x, 1, 8), (2, 0, 1))
    back = graph.join_dims(graph.transpose(turned, (1, 2, 0)), 1)
    assert costs(graph.check([back], {x: 0})) == (0, 0, 0)


def test_division_by_what_is_not_there():
    program = Program("""
      !t = tensor<5xi32>
      func.func @f(%x: !t, %y: !t) -> tensor<10xi32> {
        %quotient = gpuprim.fused ins(%x : !t) outs(%x : !t)
            maps [affine_map<(d0) -> (d0)>] {
        ^bb0(%a: i32):
          %place = gpuprim.index affine_map<(d0) -> (5 - d0)>
          %divisor = arith.trunci %place : i64 to i32
          %q = arith.divui %a, %divisor : i32
          %rest = arith.remui %a, %divisor : i32
          %sum = arith.addi %q, %rest : i32
          gpuprim.yield %sum : i32
        } -> !t
        %r = tensor.concat dim(0) %quotient, %y : (!t, !t) -> tensor<10xi32>
        return %r : tensor<10xi32>
      }""")
    assert program.launches == 1
    x = np.int32([50, 41, 32, 23, 14])
    quotient, rest = np.divmod(x, np.int32([5, 4, 3, 2, 1]))
    same(program.run(x, x), np.concatenate([quotient + rest, x]))


def test_concat_of_nibbles():
    program = Program("""
      func.func @f(%a: tensor<3xi4>, %b: tensor<5xi4>) -> tensor<8xf32> {
        %both = tensor.concat dim(0) %a, %b
            : (tensor<3xi4>, tensor<5xi4>) -> tensor<8xi4>
        %r = gpuprim.reorder %both : tensor<8xi4> -> tensor<8xf32>
        return %r : tensor<8xf32>
      }""")
    assert program.launches == 1
    a, b = (Raw(np.uint8(bytes_)) for bytes_ in ([0x21, 0x03], [0x54, 0x76, 0x0F]))
    same(program.run(a, b), np.float32([1, 2, 3, 4, 5, 6, 7, -1]))


main(globals())
