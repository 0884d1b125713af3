"""Draws functions that chain upstream's elementwise and data-movement ops."""

import math
import random
from dataclasses import dataclass, replace

import scalars
from scalars import FLOATS, INTEGERS, Code

EXTENTS = [1, 1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 33]
# Only large tensors are staged in shared local memory.
LARGE_EXTENTS = [64, 100, 129, 256, 301]
MAX_RANK = 5
MAX_ELEMENTS = 400000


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


def write_map(rank, results):
    return f"affine_map<({join(f'd{d}' for d in range(rank))}) -> ({join(results)})>"


def draw_element(chain, body, values, element):
    """Combines all of `values`, which are pairs of a name and a type."""
    choose = chain.random.choice
    result, kind = values[0]
    for value, other in values[1:]:
        value = body.cast(value, other, kind, chain.chance(0.5))
        if chain.chance(0.2):
            predicate = choose(scalars.get_predicates(kind))
            holds = body.compare(predicate, result, value, kind)
            result = body.emit(f"arith.select {holds}, {value}, {result} : {kind}")
        else:
            op = choose(scalars.get_binary_ops(kind))
            result = body.binary(op, result, value, kind)
    if kind != "i1" and chain.chance(0.3):
        result = body.unary(choose(scalars.get_unary_ops(kind)), result, kind)
    return body.cast(result, kind, element, chain.chance(0.5))


def write_generic(chain, operands, count, body, yielded):
    """`operands` are pairs of a tensor and its loops; the last `count` are `outs`."""
    rank = operands[-1][0].rank
    maps = [write_map(rank, [f"d{d}" for d in loops]) for _, loops in operands]
    ins, outs = (
        [t for t, _ in part] for part in (operands[:-count], operands[-count:])
    )
    lists = [
        f"{word}({join(t.name for t in part)} : {join(t.type for t in part)})"
        for word, part in (("ins", ins), ("outs", outs))
        if part
    ]
    iterators = join(['"parallel"'] * rank)
    arguments = join(f"%x{i}: {t.element}" for i, t in enumerate(ins + outs))
    name = f"%g{len(chain.lines)}"
    chain.lines.append(
        "\n    ".join(
            [
                f"{name}:{count} = linalg.generic {{indexing_maps = [{join(maps)}],",
                f"iterator_types = [{iterators}]}} {' '.join(lists)} {{",
                f"^bb0({arguments}):",
                *body.lines,
                f"linalg.yield {join(yielded)} : {join(t.element for t in outs)}",
                f"}} -> ({join(t.type for t in outs)})",
            ]
        )
    )
    return [replace(t, name=f"{name}#{i}") for i, t in enumerate(outs)]


def draw_generic(chain, x):
    operands = [(x, range(x.rank))]
    for _ in range(chain.random.randint(0, 2)):
        loops = [d for d in chain.draw_order(x.rank) if chain.chance(0.8)]
        element = x.element if chain.chance(0.7) else chain.draw_element()
        other = chain.find_or_add(replace(x.pick(loops), element=element))
        operands.append((other, loops))
    values = [(f"%x{i}", t.element) for i, (t, _) in enumerate(operands)]
    body = Code("v")
    if x.rank and chain.chance(0.3):
        index = body.emit(f"linalg.index {chain.random.randrange(x.rank)} : index")
        values.append((body.emit(f"arith.index_cast {index} : index to i32"), "i32"))
    if chain.chance(0.3):
        values.append((chain.draw_scalar(x.element), x.element))
    yielded = []
    for _ in range(2 if chain.chance(0.2) else 1):
        loops = chain.draw_order(x.rank)
        element = x.element if chain.chance(0.6) else chain.draw_element()
        result, old = replace(x.pick(loops), element=element), []
        if chain.chance(0.15):
            old = [(f"%x{len(operands)}", element)]
        operands.append(
            (chain.find_or_add(result) if old else chain.empty(result), loops)
        )
        yielded.append(draw_element(chain, body, values + old, element))
    chain.tensors += write_generic(chain, operands, len(yielded), body, yielded)
    return chain.tensors.pop()


def draw_flip(chain, x):
    body = Code("v")
    index = []
    for dim, (size, unknown) in enumerate(get_dims(x)):
        index.append(body.emit(f"linalg.index {dim} : index"))
        if chain.chance(0.5):
            last = (
                chain.size(size - 1, True)
                if unknown
                else body.constant(size - 1, "index")
            )
            index[-1] = body.binary("subi", last, index[-1], "index")
        elif chain.chance(0.3):
            roll = (
                f"affine_map<(i) -> ((i + {chain.random.randint(-5, 5)}) mod {size})>"
            )
            index[-1] = body.emit(f"affine.apply {roll}({index[-1]})")
    element = body.emit(f"tensor.extract {x.name}[{join(index)}] : {x.type}")
    return write_generic(chain, [(chain.empty(x), range(x.rank))], 1, body, [element])[
        0
    ]


def draw_transpose(chain, x):
    order = chain.random.sample(range(x.rank), x.rank)
    y = chain.empty(x.pick(order))
    text = f"linalg.transpose ins({x.typed}) outs({y.typed}) permutation = {order}"
    return chain.define(y, text)


def draw_broadcast(chain, x):
    dims, new = get_dims(x), chain.random.randint(0, x.rank)
    y = chain.empty(
        make_tensor(dims[:new] + chain.draw_dims(1) + dims[new:], x.element)
    )
    text = f"linalg.broadcast ins({x.typed}) outs({y.typed}) dimensions = [{new}]"
    return chain.define(y, text)


def draw_window(chain, x):
    """The text of a window of `x`, and the type of what it holds."""
    offsets, sizes, strides, dims = [], [], [], []
    for extent, unknown in get_dims(x):
        offset, size, stride = 0, extent, 1
        if chain.chance(0.6):
            offset = chain.random.choice([0, chain.random.randrange(extent)])
            stride = chain.random.choice([1, 1, 2, 3])
            size = chain.random.randint(1, math.ceil((extent - offset) / stride))
            size, unknown = 0 if chain.chance(0.02) else size, chain.draw_unknown()
        offsets.append(chain.size(offset, chain.draw_unknown()))
        sizes.append(chain.size(size, unknown))
        strides.append(chain.size(stride, stride > 1 and chain.draw_unknown()))
        dims.append((size, unknown))
    # Upstream's lowering can crash if only some of the unit dims are dropped.
    if chain.chance(0.5):
        dims = [dim for dim in dims if dim != (1, False)]
    text = f"[{join(offsets)}] [{join(sizes)}] [{join(strides)}]"
    return text, make_tensor(dims, x.element)


def draw_slice(chain, x):
    window, y = draw_window(chain, x)
    text = f"tensor.extract_slice {x.name}{window} : {x.type} to {y.type}"
    return chain.define(y, text)


def draw_insert(chain, x):
    window, like = draw_window(chain, x)
    part = chain.find_or_add(like)
    text = f"{part.name} into {x.name}{window} : {part.type} into {x.type}"
    return chain.define(x, f"tensor.insert_slice {text}")


def draw_concat(chain, x):
    dims, axis = get_dims(x), chain.random.randrange(x.rank)
    if chain.chance(0.5):
        dims[axis] = chain.draw_dims(1)[0]
    parts = [x, chain.find_or_add(make_tensor(dims, x.element))]
    chain.random.shuffle(parts)
    dims[axis] = (dims[axis][0] + x.shape[axis], dims[axis][1] or x.dynamic[axis])
    y = make_tensor(dims, x.element)
    types = f"({join(t.type for t in parts)}) -> {y.type}"
    text = f"tensor.concat dim({axis}) {join(t.name for t in parts)} : {types}"
    return chain.define(y, text)


def draw_pad(chain, x):
    lows, highs, dims = [], [], []
    for size, unknown in get_dims(x):
        for side in (lows, highs):
            amount = chain.random.choice([0, 0, 0, 1, 2, 3])
            is_hidden = chain.draw_unknown()
            side.append(chain.size(amount, is_hidden))
            size, unknown = size + amount, unknown or is_hidden
        dims.append((size, unknown))
    y = make_tensor(dims, x.element)
    index = join(f"%i{dim}: index" for dim in range(x.rank))
    body = f"^bb0({index}): tensor.yield {chain.draw_scalar(x.element)} : {x.element}"
    text = f"tensor.pad {x.name} low[{join(lows)}] high[{join(highs)}] {{ {body} }}"
    return chain.define(y, f"{text} : {x.type} to {y.type}")


def write_tiling(order, tiled, tiles):
    return f"outer_dims_perm = {order} inner_dims_pos = {tiled} inner_tiles = {tiles}"


def draw_pack(chain, x):
    tiled = chain.random.sample(range(x.rank), chain.random.randint(1, min(x.rank, 2)))
    tiles = [chain.random.choice([1, 2, 3, 4, 8, 16]) for _ in tiled]
    dims, order = get_dims(x), chain.draw_order(x.rank)
    for dim, tile in zip(tiled, tiles, strict=True):
        dims[dim] = (math.ceil(x.shape[dim] / tile), x.dynamic[dim])
    dims = [dims[dim] for dim in order] + [(tile, False) for tile in tiles]
    y = chain.empty(make_tensor(dims, x.element))
    padding = f"padding_value({chain.draw_scalar(x.element)} : {x.element})"
    text = f"linalg.pack {x.name} {padding} {write_tiling(order, tiled, tiles)}"
    return chain.define(y, f"{text} into {y.name} : {x.type} -> {y.type}")


def draw_unpack(chain, x):
    if x.rank < 2 or x.dynamic[-1]:
        return x
    order = chain.draw_order(x.rank - 1)
    dims = [get_dims(x)[order.index(dim)] for dim in range(x.rank - 1)]
    tiled, tile = chain.random.randrange(x.rank - 1), x.shape[-1]
    dims[tiled] = (dims[tiled][0] * tile - chain.random.randrange(tile), dims[tiled][1])
    y = chain.empty(make_tensor(dims, x.element))
    text = f"linalg.unpack {x.name} {write_tiling(order, [tiled], [tile])}"
    return chain.define(y, f"{text} into {y.name} : {x.type} -> {y.type}")


def write_groups(rank, pair):
    """Joins dim `pair` and the next."""
    dims = [[dim] for dim in range(rank)]
    return [*dims[:pair], [pair, pair + 1], *dims[pair + 2 :]]


def draw_expand(chain, x):
    dims, axis = get_dims(x), chain.random.randrange(x.rank)
    size, unknown = dims[axis]
    factor = chain.random.choice([f for f in range(1, size + 2) if size % f == 0])
    # Upstream cannot lower a group with two `?`s.
    halves = [(size // factor, unknown), (factor, False)]
    chain.random.shuffle(halves)
    dims[axis : axis + 1] = halves
    y = make_tensor(dims, x.element)
    sizes = join(chain.size(*dim) for dim in dims)
    text = f"{x.name} {write_groups(y.rank, axis)} output_shape [{sizes}]"
    return chain.define(y, f"tensor.expand_shape {text} : {x.type} into {y.type}")


def draw_collapse(chain, x):
    if x.rank < 2:
        return x
    dims, axis = get_dims(x), chain.random.randrange(x.rank - 1)
    pair = slice(axis, axis + 2)
    dims[pair] = [(math.prod(x.shape[pair]), any(x.dynamic[pair]))]
    y = make_tensor(dims, x.element)
    text = f"{x.name} {write_groups(x.rank, axis)} : {x.type} into {y.type}"
    return chain.define(y, f"tensor.collapse_shape {text}")


def draw_cast(chain, x):
    y = replace(x, dynamic=tuple(chain.draw_unknown() for _ in x.shape))
    return chain.define(y, f"tensor.cast {x.name} : {x.type} to {y.type}")


ON_ANY_RANK = [draw_generic, draw_generic, draw_generic, draw_broadcast]
ON_DIMS = [draw_flip, draw_transpose, draw_slice, draw_slice, draw_insert, draw_concat]
ON_DIMS += [draw_pad, draw_pack, draw_unpack, draw_expand, draw_collapse, draw_cast]


def is_small(tensor):
    return tensor.rank <= MAX_RANK and math.prod(tensor.shape) <= MAX_ELEMENTS


def draw_function(seed):
    """The text of a function, in the form that `differential` reads."""
    chain = Chain(seed)
    dims = chain.draw_dims(chain.random.randint(1, 3))
    if chain.chance(0.25):
        large = [
            (chain.random.choice(LARGE_EXTENTS), chain.draw_unknown()) for _ in range(2)
        ]
        dims = chain.random.sample(dims[:1] + large, 3)
    last = chain.add_argument(make_tensor(dims, chain.draw_element()))
    chain.tensors.append(last)
    for _ in range(chain.random.randint(1, 8)):
        x = last if chain.chance(0.8) else chain.random.choice(chain.tensors)
        if not is_small(x):
            break
        has_dims = x.rank and 0 not in x.shape
        draw = chain.random.choice(ON_ANY_RANK + (ON_DIMS if has_dims else []))
        last = draw(chain, x)
        chain.tensors.append(last)
    results = [t for t in chain.tensors[1:-1] if chain.chance(0.2)] + [last]
    types = join(t.type for t in results)
    sizes = [size for t in chain.arguments for size, unknown in get_dims(t) if unknown]
    lines = [
        f"func.func @seed{seed}({join(t.typed for t in chain.arguments)})",
        f"  -> ({types}) {{",
        f"// sizes: {' '.join(map(str, sizes))}",
        *chain.lines,
        f"return {join(t.name for t in results)} : {types}",
    ]
    return "\n  ".join(lines) + "\n}\n"
