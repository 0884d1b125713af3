# RUN: %python %s
"""Random chains of upstream's ops give upstream's values.

GPUPRIM_DRAWS sets the number of chains, and GPUPRIM_SEED the first one's seed.
"""

import math
import os

import generics
import movements
from chain import Chain, get_dims, join, make_tensor
from differential import compare

BATCH = 50
# Only large tensors are staged in shared local memory.
LARGE_EXTENTS = [64, 100, 129, 256, 301]
MAX_RANK = 5
MAX_ELEMENTS = 400000

ON_ANY_RANK = [generics.draw_generic] * 3 + [movements.draw_broadcast]
ON_DIMS = [
    generics.draw_flip,
    movements.draw_transpose,
    movements.draw_slice,
    movements.draw_slice,
    movements.draw_insert,
    movements.draw_concat,
    movements.draw_pad,
    movements.draw_pack,
    movements.draw_unpack,
    movements.draw_expand,
    movements.draw_collapse,
    movements.draw_cast,
]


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


first = int(os.environ.get("GPUPRIM_SEED", "0"))
seeds = range(first, first + int(os.environ.get("GPUPRIM_DRAWS", "40")))
for start in range(0, len(seeds), BATCH):
    compare("".join(map(draw_function, seeds[start : start + BATCH])))
