"""Builds a `gpuprim.fused` op from what happens at one point of its domain.

body = Body((rows, columns), over=[1])
(total,) = body.reduce([body.load(x, body.index)], [0], lambda a, b: [a[0] + b[0]])
row_sums = body.store(total)
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import torch

from ._elements import MLIR_TYPES, NOWHERE, Block, Element, Operand
from ._errors import UnsupportedError
from ._sizes import Shape, Size, expression, is_empty, is_known, is_static
from ._values import (
    MAX_RANK,
    Name,
    Value,
    Writer,
    without_elements,
    write_empty,
    write_sizes,
    write_type,
)

Position: TypeAlias = "Index | Size"
Combiner: TypeAlias = Callable[[Sequence[Element], Sequence[Element]], list[Element]]


class Index:
    """An affine function of the point. Sizes go on the right of its operators."""

    def __init__(self, body: Body, text: str) -> None:
        self.body = body
        self.text = text

    def _apply(self, op: str, other: Position) -> Index:
        return Index(self.body, f"({self.text} {op} {self.body.write_index(other)})")

    def __add__(self, other: Position) -> Index:
        return self._apply("+", other)

    def __sub__(self, other: Position) -> Index:
        return self._apply("-", other)

    def __mul__(self, other: Size) -> Index:
        return self._apply("*", other)

    def __floordiv__(self, other: Size) -> Index:
        return self._apply("floordiv", other)

    def __mod__(self, other: Size) -> Index:
        return self._apply("mod", other)

    def __neg__(self) -> Index:
        return self * -1

    def within(self, size: Size) -> list[Index]:
        """The constraints that keep it from 0 to below `size`."""
        return [self, -self + size - 1]


class _Read(NamedTuple):
    value: Value
    argument: str
    indices: str
    constraints: str


# Stands for the dims and symbols of a map, which are known only at the end.
_VARIABLES = "<variables>"
_EVERYWHERE = "0 == 0"


class Body(Block):
    """A constraint is an `Index` that is at least 0 where it holds."""

    def __init__(self, domain: Sequence[Size], over: Sequence[int] = ()) -> None:
        super().__init__("e")
        if len(domain) > MAX_RANK:
            raise UnsupportedError(f"it needs more than {MAX_RANK} dims")
        self.domain: Shape = tuple(domain)
        self.index = tuple(Index(self, f"d{dim}") for dim in range(len(domain)))
        self._over = sorted(over)
        self._reads: list[_Read] = []
        self._symbols = list(domain)
        self._has_symbols = False

    def write_index(self, position: Position) -> str:
        if isinstance(position, Index):
            return position.text
        if is_static(position):
            return f"({expression(position)})"
        # A symbol of a map must not be negative.
        if not is_known(position >= 0):
            raised = torch.sym_max(position, 0)
            lowered = torch.sym_max(-position, 0)
            return f"({self._write_symbol(raised)} - {self._write_symbol(lowered)})"
        return self._write_symbol(position)

    def _write_symbol(self, size: Size) -> str:
        self._has_symbols = True
        known = [expression(symbol) for symbol in self._symbols]
        if expression(size) in known:
            return f"s{known.index(expression(size))}"
        self._symbols.append(size)
        return f"s{len(known)}"

    def step(self, strides: Sequence[Size]) -> Index:
        """How far the point lies from the first, with these strides."""
        terms = zip(self.index, strides, strict=True)
        return sum((index * stride for index, stride in terms), Index(self, "0"))

    def _write_constraints(self, constraints: Sequence[Index]) -> str:
        return ", ".join(f"{each.text} >= 0" for each in constraints) or _EVERYWHERE

    def _add_read(
        self, x: Value, argument: str, at: Sequence[Position], where: Sequence[Index]
    ) -> None:
        assert len(at) == x.rank
        indices = ", ".join(map(self.write_index, at))
        self._reads.append(_Read(x, argument, indices, self._write_constraints(where)))

    def load(
        self, x: Value, at: Sequence[Position], where: Sequence[Index] = ()
    ) -> Element:
        """Gives anything where a constraint fails."""
        if is_empty(x.shape):
            return self.element(0, x.dtype)
        element = self.declare(x.dtype)
        self._add_read(x, f"{element.name}: {element.type}", at, where)
        return element

    def _write_keys(self, at: Sequence[Position | Element], origin: str) -> str:
        keys = {d: key for d, key in enumerate(at) if isinstance(key, Element)}
        names = ", ".join(key.to(torch.int64).name for key in keys.values())
        return f'[{names}] dims {list(keys)} {{origin = "{origin}"}}'

    def gather(
        self, x: Value, at: Sequence[Position | Element], origin: str
    ) -> Element:
        """Reads at computed indices. One out of range is a fault of `origin`."""
        affine = [0 if isinstance(each, Element) else each for each in at]
        if not any(isinstance(each, Element) for each in at):
            return self.load(x, affine)
        if is_empty(x.shape) and not is_empty(self.domain):
            raise UnsupportedError("it indexes a tensor with no elements")
        table = self.declare(x.dtype)
        table_type = f"tensor<*x{table.type}>"
        self._add_read(x, f"{table.name}: {table_type}", affine, ())
        keys = self._write_keys(at, origin)
        return self.emit(
            f"gpuprim.gather {table.name}{keys} : {table_type} {NOWHERE}", x.dtype
        )

    def position(self, index: Position) -> Element:
        text = f"affine_map<{_VARIABLES} -> ({self.write_index(index)})>"
        return self.emit(f"gpuprim.index {text}", torch.int64)

    def holds(self, constraints: Sequence[Index]) -> Element:
        text = f"affine_set<{_VARIABLES} : ({self._write_constraints(constraints)})>"
        return self.emit(f"gpuprim.inside {text}", torch.bool)

    def reduce(
        self,
        elements: Sequence[Element],
        identities: Sequence[Operand],
        combine: Combiner,
        summary: str = "",
    ) -> list[Element]:
        """`combine` must be associative and commutative, on 32 or 64 bits."""
        pairs = zip(elements, identities, strict=True)
        inits = [element.like(identity) for element, identity in pairs]
        if not self._over:
            return combine(inits, elements)
        region = Block("r")
        left = [region.declare(each.dtype) for each in elements]
        right = [region.declare(each.dtype) for each in elements]
        combined = combine(left, right)
        results = [self.declare(each.dtype) for each in elements]
        types = ", ".join(each.type for each in elements)
        arguments = ", ".join(f"{each.name}: {each.type}" for each in left + right)
        attributes = summary and f'attributes {{summary = "{summary}"}} '
        self.lines += [
            f"{_join(results)} = gpuprim.reduce {_join(elements)} init({_join(inits)})"
            f" : ({types}) -> {types} {attributes}{{",
            f"^bb0({arguments}):",
            *region.lines,
            f"gpuprim.yield {_join(combined)} : {types} }}",
        ]
        return results

    def store(self, element: Element, *, per_point: bool = False) -> Value:
        """The tensor of an element for each row, or else for each point."""
        dims = range(len(self.domain))
        kept = [dim for dim in dims if per_point or dim not in self._over]
        shape = tuple(self.domain[dim] for dim in kept)
        if is_empty(shape):
            return without_elements(shape, element.dtype)
        yielded = f"gpuprim.yield {element.name} : {element.type}"
        return self._finish(shape, element.dtype, [[dim] for dim in kept], yielded)

    def scatter(
        self,
        element: Element,
        into: Value,
        at: Sequence[Index | Element],
        origin: str,
    ) -> Value:
        """Each `Index` in `at` is one of `index`, whose extent is that of `into`."""
        if is_empty(self.domain):
            return into
        if is_empty(into.shape):
            raise UnsupportedError("it indexes a tensor with no elements")
        writes = [[self.index.index(i)] if isinstance(i, Index) else [] for i in at]
        keys, kind = self._write_keys(at, origin), f"tensor<*x{element.type}>"
        stored = self.emit(
            f"gpuprim.scatter {element.name}{keys} : {kind} {NOWHERE}", into.dtype
        )
        yielded = f"gpuprim.yield {stored.name} : {kind}"
        return self._finish(into.shape, into.dtype, writes, yielded, into)

    def _write_maps(self) -> str:
        maps = [f"affine_map<{_VARIABLES} -> ({r.indices})>" for r in self._reads]
        sets = [f"affine_set<{_VARIABLES} : ({r.constraints})>" for r in self._reads]
        if all(read.constraints == _EVERYWHERE for read in self._reads):
            return f"maps [{', '.join(maps)}]"
        return f"maps [{', '.join(maps)}] where [{', '.join(sets)}]"

    def _finish(
        self,
        shape: Shape,
        dtype: torch.dtype,
        writes: list[list[int]],
        yielded: str,
        into: Value | None = None,
    ) -> Value:
        variables = f"({', '.join(each.text for each in self.index)})"
        if self._has_symbols:
            variables += f"[{', '.join(f's{n}' for n in range(len(self._symbols)))}]"
        arguments = ", ".join(read.argument for read in self._reads)
        lines = [
            f"{self._write_maps()} {{",
            f"^bb0({arguments}):",
            *self.lines,
            yielded,
        ]
        ending = "\n    ".join(lines).replace(_VARIABLES, variables) + "\n  } ->"
        inputs = [read.value for read in self._reads]

        def write(writer: Writer, names: Sequence[Name]) -> Name:
            result_type = write_type(shape, dtype)
            output = names[-1] if into else write_empty(writer, shape, result_type)
            clauses = [
                _write_operands("ins", names[: len(inputs)]),
                _write_operands("outs", [output]),
                *self._write_host_values(writer),
            ]
            if into or self._over:
                domain = write_sizes(writer, self.domain)
                clauses.append(f"domain {domain} writes [{writes}]")
            if self._over:
                clauses.append(f"over {self._over}")
            op = " ".join(["gpuprim.fused", *filter(None, clauses), ending])
            return writer.define(op, result_type)

        operands = (*inputs, into) if into else tuple(inputs)
        return Value(shape, dtype, operands, write, self.has_f64)

    def _write_host_values(self, writer: Writer) -> list[str]:
        symbols = ", ".join(map(writer.size, self._symbols[len(self.domain) :]))
        scalars = [Name(writer.scalar(s, t), MLIR_TYPES[t]) for s, t in self.scalars]
        return [symbols and f"symbols({symbols})", _write_operands("scalars", scalars)]


def _join(elements: Sequence[Element]) -> str:
    return ", ".join(element.name for element in elements)


def _write_operands(clause: str, names: Sequence[Name]) -> str:
    if not names:
        return ""
    texts, types = (", ".join(column) for column in zip(*names, strict=True))
    return f"{clause}({texts} : {types})"


def remap(x: Value, shape: Shape, locate: Callable[..., Sequence[Any]]) -> Value:
    """The tensor whose element at an index is that of `x` at `locate(*index)`."""
    body = Body(shape)
    return body.store(body.load(x, locate(*body.index)))
