"""Draws `linalg.generic` ops onto a chain."""

from dataclasses import replace

import scalars
from chain import get_dims, join
from scalars import Code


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
