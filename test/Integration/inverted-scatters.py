# RUN: %python %s
"""A scatter that shuffles many rows alike stores in order, and only what it should."""

import numpy as np
from harness import RANDOM, integers, main, same
from rows import TARGETS, Function, element_type, seeds


class Shuffle:
    """Stores twice a block x of batches, rows, places and strips in a table."""

    def __init__(self, shape, places, dtype, batched=False, masked=False, dynamic=()):
        batches, _, count, _ = shape
        self.x = integers(shape, dtype)
        self.table = integers((*shape[:2], places, shape[3]), dtype)
        orders = [RANDOM.permutation(places)[:count] for _ in range(batches)]
        self.keys = np.array(orders if batched else orders[:1])
        self.mask = (RANDOM.random(self.keys.shape) < 0.8) | (not masked)
        # A key that is masked is not checked.
        self.keys[~self.mask] = -7

        self.function = f = Function()
        element = element_type(self.x.dtype)
        x, domain = f.argument(self.x, dynamic)
        by_key = [0 if batched else "0", 2]
        ins = [
            (x, range(4)),
            (f.argument(self.keys, {0} & set(dynamic) if batched else ())[0], by_key),
            (f.argument(self.mask.astype(np.int8))[0], by_key),
        ]
        body = f"""^bb0(%x: {element}, %key: i64, %flag: i8):
          %twice = arith.add{element[0]} %x, %x : {element}
          %mask = arith.trunci %flag : i8 to i1
          %stored = gpuprim.scatter %twice[%key] dims [2] {"if %mask" * masked}
              {{origin = "shuffle"}} : tensor<*x{element}>
          gpuprim.yield %stored : tensor<*x{element}>"""
        table, _ = f.argument(self.table, dynamic)
        f.fused(domain, ins, [(table, [0, 1, [], 3])], body)

    def run(self):
        return self.function.run(*(each.copy() for each in self.function.data))[0]

    def check(self, target, inverted=True):
        expected = self.table.copy()
        for batch, x in enumerate(self.x):
            own = batch % len(self.keys)
            mask = self.mask[own]
            expected[batch][:, self.keys[own, mask]] = (x + x)[:, mask]
        self.function.compile(target)
        same(self.run(), expected, target)
        plan = self.function.explanation
        assert ("scattered to the workspace" in plan) == inverted, plan


def test_rows_are_read_once_and_picked_from_slm():
    for target in ["xe-hpg", "xe-hpc", "sm_90"]:
        shuffle = Shuffle((1, 4100, 512, 1), 512, np.float16)
        shuffle.check(target)
        assert "through SLM" in shuffle.function.explanation
        assert "workspace: 2048 bytes" in shuffle.function.explanation


def test_drawn_shuffles():
    for seed in seeds(10):
        random = np.random.default_rng(seed)
        batches, strip = random.choice([1, 1, 2, 3], 2)
        places = int(random.integers(260, 3000))
        count = random.choice([places, random.integers(places // 2, places)])
        dynamic = [[], [1], [0, 1]][random.integers(3)]
        rows = 37 if dynamic else 2**21 // (batches * count * strip) + 1
        dtype = random.choice([np.int8, np.float16, np.float32, np.int64])
        batched, masked = (bool(each) for each in random.random(2) < 0.4)
        shape = (batches, rows, count, strip)
        shuffle = Shuffle(shape, places, dtype, batched, masked, dynamic)
        shuffle.check(random.choice(TARGETS))


def test_what_would_not_gain_stays_as_it_is():
    small, few_keys, short_rows, wide_strips = [
        ((1, 64, 512, 1), 512),
        ((1, 8200, 256, 1), 1024),
        ((1, 17000, 128, 1), 128),
        ((1, 300, 512, 16), 512),
    ]
    for shape, places in [small, few_keys, short_rows, wide_strips]:
        Shuffle(shape, places, np.float16).check("xe-hpc", inverted=False)


def test_one_of_two_equal_keys_wins():
    shuffle = Shuffle((1, 50, 300, 1), 300, np.float32, dynamic=[1])
    lost, shared = shuffle.keys[0, :2]
    shuffle.keys[0, 0] = shared
    shuffle.function.compile()
    result = shuffle.run()
    same(result[:, :, lost], shuffle.table[:, :, lost])
    assert (result[:, :, [shared]] == 2 * shuffle.x[:, :, :2]).any(axis=2).all()


def test_a_bad_key_is_reported_unless_there_are_no_rows():
    shuffle = Shuffle((1, 50, 300, 1), 300, np.float32, dynamic=[1])
    f = shuffle.function.compile()
    x, keys, mask, table = f.data
    for bad in [-1, 300, 2**32 + 5]:
        keys[0, 17] = bad
        f.faults("shuffle")
    assert f.run(x[:, :0], keys, mask, table[:, :0])[0].size == 0


def test_without_rows_no_key_is_read():
    x, keys = integers((5, 300), np.float32), RANDOM.permutation(300)
    f = Function()
    read, domain = f.argument(x, [0])
    ins = [(read, [0, 1]), (f.argument(np.tile(keys, (5, 1)), [0])[0], ["0", 1])]
    body = """^bb0(%x: f32, %key: i64):
      %stored = gpuprim.scatter %x[%key] dims [1] : tensor<*xf32>
      gpuprim.yield %stored : tensor<*xf32>"""
    f.fused(domain, ins, [(f.argument(np.zeros_like(x), [0])[0], [0, []])], body)
    same(f.compile().run()[0], x[:, np.argsort(keys)])
    assert "scattered to the workspace" in f.explanation
    assert f.run(*(each[:0] for each in f.data))[0].size == 0


main(globals())
