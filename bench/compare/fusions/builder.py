"""Writes linalg on tensors one op at a time, as a frontend does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: Shape
    element: str

    @property
    def type(self) -> str:
        return f"tensor<{'x'.join(map(str, (*self.shape, self.element)))}>"

    def __str__(self) -> str:
        return f"{self.name} : {self.type}"


class Function:
    def __init__(self) -> None:
        self.arguments: list[Tensor] = []
        self.lines: list[str] = []

    def argument(self, shape: Shape, element: str) -> Tensor:
        self.arguments.append(Tensor(f"%arg{len(self.arguments)}", shape, element))
        return self.arguments[-1]

    def finish(self, *results: Tensor) -> str:
        types = ", ".join(result.type for result in results)
        names = ", ".join(result.name for result in results)
        head = f"func.func @main({', '.join(map(str, self.arguments))}) -> ({types}) {{"
        return "\n".join([head, *self.lines, f"return {names} : {types}", "}"])

    def add(self, text: str, shape: Shape, element: str) -> Tensor:
        """`text` has RESULT for the result's type."""
        result = Tensor(f"%{len(self.lines)}", shape, element)
        self.lines.append(f"{result.name} = {text.replace('RESULT', result.type)}")
        return result

    def empty(self, shape: Shape, element: str) -> Tensor:
        return self.add("tensor.empty() : RESULT", shape, element)

    def zero(self, element: str) -> str:
        literal = "0.0" if "f" in element else "0"
        return self.add(f"arith.constant {literal} : {element}", (), element).name

    def map(self, body: str, element: str, *inputs: Tensor) -> Tensor:
        """Computes %r from %a, %b... Inputs broadcast to the first, as in NumPy."""
        shape = inputs[0].shape
        dims = [f"d{dim}" for dim in range(len(shape))]

        def index(own: Shape) -> str:
            pairs = zip(dims[len(dims) - len(own) :], own, strict=True)
            results = ", ".join("0" if size == 1 else dim for dim, size in pairs)
            return f"affine_map<({', '.join(dims)}) -> ({results})>"

        identity = f"affine_map<({', '.join(dims)}) -> ({', '.join(dims)})>"
        maps = ", ".join([*(index(each.shape) for each in inputs), identity])
        scalars = [f"%{chr(ord('a') + i)}: {t.element}" for i, t in enumerate(inputs)]
        iterators = ", ".join(['"parallel"'] * len(shape))
        return self.add(
            f"""linalg.generic {{indexing_maps = [{maps}],
              iterator_types = [{iterators}]}}
              ins({", ".join(each.name for each in inputs)} :
                  {", ".join(each.type for each in inputs)})
              outs({self.empty(shape, element)}) {{
            ^bb0({", ".join(scalars)}, %out: {element}):
              {body}
              linalg.yield %r : {element}
            }} -> RESULT""",
            shape,
            element,
        )

    def binary(self, op: str, lhs: Tensor, rhs: Tensor) -> Tensor:
        body = f"%r = arith.{op} %a, %b : {lhs.element}"
        return self.map(body, lhs.element, lhs, rhs)

    def transpose(self, source: Tensor, *order: int) -> Tensor:
        shape = tuple(source.shape[dim] for dim in order)
        out = self.empty(shape, source.element)
        text = f"linalg.transpose ins({source}) outs({out}) permutation = {[*order]}"
        return self.add(text, shape, source.element)

    def expand(self, source: Tensor, dim: int, *sizes: int) -> Tensor:
        shape = (*source.shape[:dim], *sizes, *source.shape[dim + 1 :])
        groups = group_dims(len(shape), dim, len(sizes))
        text = f"{source.name} {groups} output_shape {[*shape]} : {source.type}"
        return self.add(f"tensor.expand_shape {text} into RESULT", shape, source.element)

    def collapse(self, source: Tensor, dim: int, count: int) -> Tensor:
        old = source.shape
        shape = (*old[:dim], math.prod(old[dim : dim + count]), *old[dim + count :])
        text = f"{source.name} {group_dims(len(old), dim, count)} : {source.type}"
        return self.add(
            f"tensor.collapse_shape {text} into RESULT", shape, source.element
        )

    def split(self, source: Tensor, dim: int, parts: int) -> list[Tensor]:
        size = source.shape[dim] // parts
        shape = (*source.shape[:dim], size, *source.shape[dim + 1 :])
        slices = []
        for part in range(parts):
            offsets = [part * size * (each == dim) for each in range(len(shape))]
            box = f"{offsets} {[*shape]} {[1] * len(shape)}"
            text = f"tensor.extract_slice {source.name}{box} : {source.type} to RESULT"
            slices.append(self.add(text, shape, source.element))
        return slices

    def concat(self, dim: int, lhs: Tensor, rhs: Tensor) -> Tensor:
        size = lhs.shape[dim] + rhs.shape[dim]
        shape = (*lhs.shape[:dim], size, *lhs.shape[dim + 1 :])
        operands = f"{lhs.name}, {rhs.name} : ({lhs.type}, {rhs.type})"
        text = f"tensor.concat dim({dim}) {operands} -> RESULT"
        return self.add(text, shape, lhs.element)

    def pad(self, source: Tensor, margins: Sequence[int]) -> Tensor:
        shape = tuple(a + 2 * b for a, b in zip(source.shape, margins, strict=True))
        indices = ", ".join(f"%i{dim}: index" for dim in range(len(shape)))
        text = f"""tensor.pad {source.name} low{[*margins]} high{[*margins]} {{
            ^bb0({indices}):
              tensor.yield {self.zero(source.element)} : {source.element}
            }} : {source.type} to RESULT"""
        return self.add(text, shape, source.element)

    def block_channels(self, source: Tensor, block: int) -> Tensor:
        """From NCHW to nChw<block>c."""
        batch, channels, height, width = source.shape
        shape = (batch, math.ceil(channels / block), height, width, block)
        text = f"""linalg.pack {source.name}
            padding_value({self.zero(source.element)} : {source.element})
            inner_dims_pos = [1] inner_tiles = [{block}]
            into {self.empty(shape, source.element).name} : {source.type} -> RESULT"""
        return self.add(text, shape, source.element)


def group_dims(rank: int, first: int, count: int) -> list[list[int]]:
    before = [[dim] for dim in range(first)]
    after = [[dim] for dim in range(first + count, rank)]
    return [*before, list(range(first, first + count)), *after]
