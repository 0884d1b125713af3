# RUN: %python %s
"""Random graphs give NumPy's values. Usage: random-graphs.py [FIRST_SEED COUNT]"""

import random
import sys

import numpy as np
from graph_builder import Graph, Late, along
from harness import integers

SHAPES = [(6, 40), (4, 6, 36), (40, 6), (144,), (1, 4, 12)]
MOST_ELEMENTS = 6000


class RandomGraph(Graph):
    def __init__(self, seed):
        super().__init__()
        self.random = random.Random(seed)
        self.lateness = self.random.choice([0, 0, 0, 0.3])
        self.tensors = [self.new_argument(self.random.choice(SHAPES)) for _ in range(2)]
        for _ in range(self.random.randint(3, 14)):
            steps = [name for name in dir(self) if name.startswith("step_")]
            step = self.random.choice([*steps, "step_binary", "step_insert"])
            made = getattr(self, step)(self.pick(self.tensors))
            if made and made.value.size <= MOST_ELEMENTS:
                self.tensors.append(made)

    def pick(self, tensors):
        """Prefers recent ones, so that chains form."""
        return self.random.choices(tensors, [1.5**i for i in range(len(tensors))])[0]

    def is_late(self):
        return self.random.random() < self.lateness

    def number(self, low, high):
        value = self.random.randint(low, high)
        return Late(value) if self.is_late() else value

    def new_argument(self, shape):
        dynamic = tuple(self.is_late() for _ in shape)
        return self.argument(integers(shape, np.int32), dynamic)

    def find(self, shape):
        """A tensor of this shape: an old one, a slice of one, a fill or an argument."""
        larger = [
            x
            for x in self.tensors
            if len(x.shape) == len(shape) and all(np.greater_equal(x.shape, shape))
        ]
        if not larger or self.random.random() < 0.1:
            if self.random.random() < 0.3:
                return self.fill(np.full(shape, 7, np.int32), (False,) * len(shape))
            return self.new_argument(shape)
        x = self.pick(larger)
        if x.shape == tuple(shape):
            return x
        spare = np.subtract(x.shape, shape)
        return self.slice(
            x, [(self.number(0, s), n, 1) for s, n in zip(spare, shape, strict=True)]
        )

    def window(self, x):
        window = along(x, 0, 0, Late(x.shape[0]) if x.dynamic[0] else x.shape[0])
        for dim in self.random.choices(range(len(x.shape)), k=2):
            step = self.number(1, self.random.choice([1, 1, 3]))
            offset = self.number(0, self.random.choice([0, x.shape[dim] - 1]))
            window[dim] = (
                offset,
                self.number(1, (x.shape[dim] - offset - 1) // step + 1),
                step,
            )
        return window

    def step_unary(self, x):
        dim = self.random.randrange(len(x.shape))
        body = f"""%i = linalg.index {dim} : index
                   %n = arith.index_cast %i : index to i32
                   %square = arith.muli %a, %a : i32
                   %r = arith.addi %square, %n : i32"""
        return self.elementwise(
            body, x.value**2 + np.indices(x.shape, np.int32)[dim], x
        )

    def step_binary(self, x):
        shape = [1 if self.random.random() < 0.1 else n for n in x.shape]
        y = self.find(shape)
        y = self.cast(y, [d and n != 1 for d, n in zip(y.dynamic, shape, strict=True)])
        return self.elementwise("%r = arith.subi %a, %b : i32", x.value - y.value, x, y)

    def step_transpose(self, x):
        return self.transpose(x, self.random.sample(range(len(x.shape)), len(x.shape)))

    def step_slice(self, x):
        window = self.window(x)
        units = [
            d
            for d, (_, n, _) in enumerate(window)
            if n == 1 and not isinstance(n, Late)
        ]
        return self.slice(
            x, window, units[0] if len(units) == 1 < len(window) else None
        )

    def step_insert(self, x):
        x = self.random.choice([x, self.tensors[0]])
        for _ in range(self.random.randint(1, 2)):
            window = self.window(x)
            sizes = [size for _, size, _ in window]
            if self.random.random() < 0.3:
                source = self.step_unary(self.slice(x, window))
            else:
                source = self.find([int(n) for n in sizes])
            source = self.cast(source, [isinstance(n, Late) for n in sizes])
            x = self.insert(source, x, window)
        return x

    def step_concat(self, x):
        axis = self.random.randrange(len(x.shape))
        pieces = [x]
        for _ in range(self.random.choice([1, 1, 2, 9])):
            shape = list(x.shape)
            shape[axis] = self.random.randint(1, shape[axis])
            pieces.append(self.find(shape))
        self.random.shuffle(pieces)
        return self.concat(axis, *pieces)

    def step_pad(self, x):
        return self.pad(x, [(self.number(0, 2), self.number(0, 1)) for _ in x.shape], 5)

    def step_reshape(self, x):
        dim = self.random.randrange(len(x.shape))
        if dim + 1 < len(x.shape) and self.random.random() < 0.6:
            return self.join_dims(x, dim)
        factors = [n for n in (1, 2, 3, 4, 6) if x.shape[dim] % n == 0]
        return (
            self.split_dim(x, dim, self.random.choice(factors))
            if len(x.shape) < 4
            else None
        )

    def run(self):
        results = [self.tensors[-1]]
        results += self.random.choices(self.tensors, k=self.random.randint(0, 3))
        ties = {}
        for number, result in enumerate(results):
            alike = [
                x
                for x in self.arguments
                if (x.type, x.shape) == (result.type, result.shape)
            ]
            if alike and self.random.random() < 0.7:
                ties.setdefault(alike[0], number)
        self.check(results, ties, ["--no-fuse"] * (self.random.random() < 0.15))


first, count = map(int, sys.argv[1:] or (0, 16))
for seed in range(first, first + count):
    print("seed", seed, flush=True)
    RandomGraph(seed).run()
