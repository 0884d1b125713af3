# RUN: %python %s
"""Few long rows are split over the device, and keep their values."""

import numpy as np
from harness import RANDOM, Program, integers, main, same

SUM = """(f32) -> f32 { ^bb0(%a: f32, %b: f32):
  %c = arith.addf %a, %b : f32
  gpuprim.yield %c : f32 }"""
MAXIMUM = SUM.replace("addf", "maximumf")


def tensor(shape, element="f32"):
    return f"tensor<{''.join(f'{extent}x' for extent in shape)}{element}>"


def reduction(shape, dims, combiner="addi", element="i32"):
    """A linalg.reduce of argument 0 into argument 1."""
    source = tensor(shape, element)
    result = tensor([e for d, e in enumerate(shape) if d not in dims], element)
    return Program(f"""
      func.func @f(%x: {source}, %init: {result}) -> {result} {{
        %r = linalg.reduce {{arith.{combiner}}} ins(%x : {source})
            outs(%init : {result}) dimensions = {list(dims)}
        return %r : {result}
      }}""")


def check_sums(program, dims, *shapes):
    for shape in shapes:
        x = integers(shape, np.int32)
        sums = x.sum(dims, dtype=np.int32)
        init = integers(sums.shape, np.int32)
        same(program.run(x, init), np.asarray(sums + init), str(shape))


def test_ragged_sums():
    for shape, dims in [((300007,), (0,)), ((3, 5, 40001), (0, 2)), ((9001, 70), (0,))]:
        program = reduction(shape, dims)
        assert program.launches == 2
        check_sums(program, dims, shape)


def test_rows_that_take_one_chunk_more_to_divide_evenly():
    for shape, dims in [
        ((513, 4096), (0, 1)),
        ((257, 2, 32768), (0, 2)),
        ((100, 6, 32768), (1, 2)),
    ]:
        check_sums(reduction(shape, dims), dims, shape)


def test_sums_of_any_length():
    lengths = [(0,), (1,), (4096,), (4097,), (512 * 4096 + 5,)]
    check_sums(reduction(["?"], (0,)), (0,), *lengths)
    check_sums(reduction(["?", 96], (0,)), (0,), (0, 96), (65, 96), (20001, 96))
    shapes = [(0, 5), (5, 0), (3, 70001), (1501, 3)]
    check_sums(reduction(["?", "?"], (0, 1)), (0, 1), *shapes)


def test_ragged_end_is_the_identity():
    x = -1 - RANDOM.random(100003, np.float32)
    program = reduction(x.shape, (0,), "maximumf", "f32")
    assert program.launches == 2
    same(program.run(x, np.array(-np.inf, np.float32)), np.asarray(x.max()))


def test_softmax():
    # Launches that depend on a size are not counted.
    cases = [((2, 100003), 1, 2), ((2, "?"), 1, 0), ((5001, 20), 0, 3)]
    for shape, dim, launches in cases:
        t = tensor(shape)
        program = Program(f"""
          func.func @f(%x: {t} {{gpuprim.tied = 0}}) -> {t} {{
            %r = linalg.softmax dimension({dim}) ins(%x : {t}) outs(%x : {t}) -> {t}
            return %r : {t}
          }}""")
        assert program.launches == launches, (shape, program.launches)
        x = RANDOM.normal(0, 3, [70001 if e == "?" else e for e in shape])
        x = x.astype(np.float32)
        powers = np.exp(x.astype(np.float64) - x.max(dim, keepdims=True))
        actual = program.run(x)
        # A difference of up to 32 is rounded to f32 before its power is taken.
        np.testing.assert_allclose(
            actual, powers / powers.sum(dim, keepdims=True), 4e-6
        )
    same(program.run(x), actual)


def shifted_sum(shape, init, combiner, shift, term, result="%sum"):
    """Sums `term` of %d, which is %value less `shift` of a first reduction."""
    x, y = tensor(shape), tensor(shape[:1])
    extent = "%n" if shape[1] == "?" else shape[1]
    return Program(f"""
      func.func @f(%x: {x}) -> {y} {{
        %one = arith.constant 1 : index
        %n = tensor.dim %x, %one : {x}
        %empty = tensor.empty() : {y}
        %r = gpuprim.fused ins(%x : {x}) outs(%empty : {y})
            domain [{shape[0]}, {extent}] writes [[[0]]] over [1]
            maps [affine_map<(i, j) -> (i, j)>] {{
        ^bb0(%value: f32):
          %zero = arith.constant 0.0 : f32
          %init = arith.constant {init} : f32
          %count = arith.constant 200003.0 : f32
          %first = gpuprim.reduce %value init(%init) : {combiner}
          %shift = {shift} : f32
          %d = arith.subf %value, %shift : f32
          %term = {term} : f32
          %sum = gpuprim.reduce %term init(%zero) : {SUM}
          // This is 0, and keeps the second sum alive.
          %nothing = arith.minnumf %sum, %zero : f32
          %total = arith.addf {result}, %nothing : f32
          gpuprim.yield %total : f32
        }} -> {y}
        return %r : {y}
      }}""")


def test_squares_about_the_mean_take_one_pass():
    x = RANDOM.normal(0, 1, (6, 200003))
    x[1] += 1000 + np.linspace(0, 3, 200003)
    x[2, 0] = 1e6
    x[3, 777], x[4, -1], x[5] = np.inf, np.nan, 3
    x = x.astype(np.float32)
    with np.errstate(invalid="ignore"):
        expected = x.astype(np.float64).var(1) * 200003
    terms = "0.0", SUM, "arith.divf %first, %count", "arith.mulf %d, %d"
    program = shifted_sum((6, 200003), *terms)
    assert program.launches == 2 and program.moved < 1.01 * x.nbytes
    np.testing.assert_allclose(program.run(x), expected, 1e-6)
    program = shifted_sum((6, "?"), *terms)
    np.testing.assert_allclose(program.run(x), expected, 1e-6)
    same(program.run(x[:, :0]), np.zeros(6, np.float32))


def test_the_mean_comes_from_the_summary_of_squares():
    x = RANDOM.normal(5, 1, (7, 200003)).astype(np.float32)
    x[1, 777], x[2, -1], x[3, 0], x[4] = np.inf, -np.inf, np.nan, 3
    x[5, [9, 150000]] = np.inf, -np.inf
    x[6, 1] = 3e38
    with np.errstate(invalid="ignore"):
        expected = x.astype(np.float64).mean(1)
    terms = "0.0", SUM, "arith.divf %first, %count", "arith.mulf %d, %d"
    program = shifted_sum((7, 200003), *terms, result="%shift")
    assert program.launches == 2
    np.testing.assert_allclose(program.run(x), expected, 1e-6)

    # A sum that is seen stays exact for integers.
    x = RANDOM.choice(np.float32([-1, 1]), x.shape)
    same(shifted_sum(x.shape, *terms, result="%first").run(x), x.sum(1))


def test_exponentials_below_the_maximum_take_one_pass():
    x = RANDOM.normal(0, 3, (6, 200003)).astype(np.float32)
    x[1, :150000], x[2], x[3, 5], x[4, -1] = -np.inf, -np.inf, np.inf, np.nan
    x[5] += np.linspace(-500, 500, 200003)
    with np.errstate(invalid="ignore"):
        expected = np.exp(x.astype(np.float64) - x.max(1, keepdims=True)).sum(1)
    terms = "0xFF800000", MAXIMUM, "arith.maximumf %first, %init", "math.exp %d"
    program = shifted_sum((6, 200003), *terms)
    assert program.launches == 2 and program.moved < 1.01 * x.nbytes
    np.testing.assert_allclose(program.run(x), expected, 2e-6)
    program = shifted_sum((6, "?"), *terms)
    np.testing.assert_allclose(program.run(x), expected, 2e-6)
    same(program.run(x[:, :0]), np.zeros(6, np.float32))

    # Enough rows stay whole, and then each work-item carries its own maximum.
    program = shifted_sum((300, 33001), *terms)
    assert program.launches == 1
    x = np.tile(np.concatenate([x[:, :1000], x[:, -32001:]], 1), (50, 1))
    x[1, :30000] = -np.inf
    with np.errstate(invalid="ignore"):
        expected = np.exp(x.astype(np.float64) - x.max(1, keepdims=True)).sum(1)
    np.testing.assert_allclose(program.run(x), expected, 2e-6)


def test_first_largest():
    program = Program("""
      func.func @f(%x: tensor<2x90001xf32>, %top: tensor<2xf32>, %at: tensor<2xi64>)
          -> (tensor<2xf32>, tensor<2xi64>) {
        %r:2 = linalg.generic {
            indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>,
                             affine_map<(i, j) -> (i)>],
            iterator_types = ["parallel", "reduction"]}
            ins(%x : tensor<2x90001xf32>)
            outs(%top, %at : tensor<2xf32>, tensor<2xi64>) {
        ^bb0(%value: f32, %best: f32, %where: i64):
          %j = linalg.index 1 : index
          %here = arith.index_cast %j : index to i64
          %wins = arith.cmpf ogt, %value, %best : f32
          %0 = arith.select %wins, %value, %best : f32
          %1 = arith.select %wins, %here, %where : i64
          linalg.yield %0, %1 : f32, i64
        } -> (tensor<2xf32>, tensor<2xi64>)
        return %r#0, %r#1 : tensor<2xf32>, tensor<2xi64>
      }""")
    assert program.launches == 2
    x = integers((2, 90001), np.float32)
    x[0, [50000, 50001, 80000]] = x[1, -1] = 200
    top, at = program.run(x, np.full(2, -np.inf, np.float32), np.zeros(2, np.int64))
    same(top, x.max(1))
    same(at, x.argmax(1))


def test_points_that_need_no_sum_are_stored_on_the_way():
    program = Program(f"""
      !x = tensor<100003xf32>
      func.func @f(%x: !x {{gpuprim.tied = 0}}, %top: tensor<f32>)
          -> (!x, tensor<f32>) {{
        %r:2 = gpuprim.fused ins(%x : !x) outs(%x, %top : !x, tensor<f32>)
            domain [100003] writes [[[0]], []] over [0] maps [affine_map<(i) -> (i)>] {{
        ^bb0(%value: f32):
          %lowest = arith.constant 0xFF800000 : f32
          %negated = arith.negf %value : f32
          %most = gpuprim.reduce %negated init(%lowest) : {MAXIMUM}
          gpuprim.yield %negated, %most : f32, f32
        }} -> !x, tensor<f32>
        return %r#0, %r#1 : !x, tensor<f32>
      }}""")
    assert program.launches == 2
    assert program.moved < 2.01 * 4 * 100003
    x = RANDOM.random(100003, np.float32)
    negated, top = program.run(x, np.zeros((), np.float32))
    same(negated, -x)
    same(top, np.asarray(-x.min()))


def test_faults_only_of_real_points():
    program = Program(f"""
      !keys = tensor<100003xi64>
      func.func @f(%keys: !keys, %table: tensor<7xf32>, %sum: tensor<f32>)
          -> tensor<f32> {{
        %r = gpuprim.fused ins(%keys, %table : !keys, tensor<7xf32>)
            outs(%sum : tensor<f32>) domain [100003] writes [[]] over [0]
            maps [affine_map<(i) -> (i)>, affine_map<(i) -> (0)>] {{
        ^bb0(%key: i64, %all: tensor<*xf32>):
          %zero = arith.constant 0.0 : f32
          %offset = gpuprim.index affine_map<(i) -> (i)>
          %at = arith.subi %key, %offset : i64
          %value = gpuprim.gather %all[%at] dims [0] {{origin = "lookup"}}
              : tensor<*xf32>
          %isPositive = arith.cmpf ogt, %value, %zero : f32
          cf.assert %isPositive, "not positive"
          %total = gpuprim.reduce %value init(%zero) : {SUM}
          gpuprim.yield %total : f32
        }} -> tensor<f32>
        return %r : tensor<f32>
      }}""")
    assert program.launches == 2
    table = np.array([0, 1, 2, 3, 4, 5, 6], np.float32)
    at = RANDOM.integers(1, 7, 100003)
    keys, unused = at + np.arange(100003), np.zeros((), np.float32)
    same(program.run(keys, table, unused), np.asarray(table[at].sum()))
    keys[-1] = 100002
    program.refuses("not positive", keys, table, unused)
    keys[-1] = 100002 + 7
    program.refuses("lookup", keys, table, unused)


def test_a_sum_that_is_only_checked():
    program = Program(f"""
      !x = tensor<100003xf32>
      func.func @f(%x: !x) -> !x {{
        %r = gpuprim.fused ins(%x : !x) outs(%x : !x) over [0]
            maps [affine_map<(i) -> (i)>] {{
        ^bb0(%value: f32):
          %zero = arith.constant 0.0 : f32
          %sum = gpuprim.reduce %value init(%zero) : {SUM}
          %isPositive = arith.cmpf ogt, %sum, %zero : f32
          cf.assert %isPositive, "the sum is not positive"
          %negated = arith.negf %value : f32
          gpuprim.yield %negated : f32
        }} -> !x
        return %r : !x
      }}""")
    assert program.launches == 2
    x = RANDOM.random(100003, np.float32)
    same(program.run(x), -x)
    program.refuses("the sum is not positive", -x)


def test_scatters_and_windows():
    program = Program(f"""
      !x = tensor<100003xf32>
      !d = tensor<100100xf32>
      func.func @f(%x: !x, %d: !d {{gpuprim.tied = 0}}, %e: !d {{gpuprim.tied = 1}},
                   %key: i64) -> (!d, !d) {{
        %r:2 = gpuprim.fused ins(%x : !x) outs(%d, %x : !d, !x) scalars(%key : i64)
            domain [100003] writes [[[]], [[0]]] over [0]
            maps [affine_map<(i) -> (i)>] {{
        ^bb0(%value: f32):
          %zero = arith.constant 0.0 : f32
          %sum = gpuprim.reduce %value init(%zero) : {SUM}
          %at = gpuprim.scalar 0 : i64
          %stored = gpuprim.scatter %sum[%at] dims [0] : tensor<*xf32>
          %rest = arith.subf %sum, %value : f32
          gpuprim.yield %stored, %rest : tensor<*xf32>, f32
        }} -> !d, !x
        %f = tensor.insert_slice %r#1 into %e[13] [100003] [1] : !x into !d
        return %r#0, %f : !d, !d
      }}""")
    x, d, e = (integers(n, np.float32) for n in (100003, 100100, 100100))
    scattered, inserted = program.run(x, d, e, np.array(4))
    d[4], e[13:100016] = x.sum(), x.sum() - x
    same(scattered, d)
    same(inserted, e)


main(globals())
