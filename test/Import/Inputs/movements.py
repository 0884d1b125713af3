"""Draws upstream's data-movement ops onto a chain."""

import math
from dataclasses import replace

from chain import get_dims, join, make_tensor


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
