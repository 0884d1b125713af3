"""A random function in the making, and its tensors."""

import random
from dataclasses import dataclass, replace

from scalars import FLOATS, INTEGERS, Code

EXTENTS = [1, 1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 33]


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    dynamic: tuple[bool, ...]
    element: str
    name: str = ""

    @property
    def type(self):
        dims = zip(self.shape, self.dynamic, strict=True)
        shape = "".join("?x" if unknown else f"{size}x" for size, unknown in dims)
        return f"tensor<{shape}{self.element}>"

    @property
    def typed(self):
        return f"{self.name} : {self.type}"

    @property
    def rank(self):
        return len(self.shape)

    def pick(self, dims):
        shape = tuple(self.shape[dim] for dim in dims)
        return Tensor(shape, tuple(self.dynamic[dim] for dim in dims), self.element)


def make_tensor(dims, element):
    """`dims` are pairs of an extent and whether it is `?`."""
    return Tensor(tuple(d[0] for d in dims), tuple(d[1] for d in dims), element)


def get_dims(tensor):
    return list(zip(tensor.shape, tensor.dynamic, strict=True))


def join(items):
    return ", ".join(map(str, items))


class Chain(Code):
    """The function being drawn. Its first argument gives the run-time sizes."""

    def __init__(self, seed):
        super().__init__("t")
        self.random = random.Random(seed)
        self.is_dynamic = self.chance(0.35)
        self.arguments = [Tensor((1,), (True,), "i8", "%unit")]
        self.lines.append("%c0 = arith.constant 0 : index")
        self.lines.append("%one = tensor.dim %unit, %c0 : tensor<?xi8>")
        self.tensors = []

    def chance(self, probability):
        return self.random.random() < probability

    def draw_unknown(self):
        return self.is_dynamic and self.chance(0.4)

    def draw_element(self):
        return self.random.choice(INTEGERS + FLOATS + ["f32"] * 3)

    def draw_dims(self, count):
        return [
            (self.random.choice(EXTENTS), self.draw_unknown()) for _ in range(count)
        ]

    def draw_order(self, rank):
        if self.chance(0.5):
            return list(range(rank))
        return self.random.sample(range(rank), rank)

    def draw_scalar(self, element):
        return self.constant(self.random.randint(-9, 9), element)

    def add_argument(self, tensor):
        self.arguments.append(replace(tensor, name=f"%in{len(self.arguments)}"))
        return self.arguments[-1]

    def find_or_add(self, like):
        """An earlier tensor of this type and shape, or else a new argument."""
        known = [
            t for t in self.tensors if replace(t, name="") == replace(like, name="")
        ]
        if known and self.chance(0.8):
            return self.random.choice(known)
        return self.add_argument(like)

    def size(self, value, unknown):
        if not unknown:
            return str(value)
        return self.emit(f"arith.muli %one, {self.constant(value, 'index')} : index")

    def define(self, tensor, text):
        return replace(tensor, name=self.emit(text))

    def empty(self, tensor):
        sizes = [self.size(*dim) for dim in get_dims(tensor) if dim[1]]
        return self.define(tensor, f"tensor.empty({join(sizes)}) : {tensor.type}")
