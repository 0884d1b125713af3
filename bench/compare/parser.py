"""Builds a Problem from a valid one as `gpuprim-bench --list` prints it."""

import re
from collections.abc import Sequence

from .layout import Dims, Layout, parse_tag, row_major
from .problem import (
    Call,
    Compensation,
    Expression,
    Load,
    Problem,
    Role,
    Shuffle,
    Tensor,
    UnsupportedError,
    apply_mask,
)

POLICIES = {
    "common": 0,
    "per_dim_0": 1,
    "per_dim_1": 2,
    "per_oc": 2,
    "per_dim_01": 3,
    "per_ocic": 3,
    "per_dim_2": 4,
    "per_dim_3": 8,
    "per_tensor": -1,
}
ALGORITHMS = "add|sub|mul|div|min|max|ge|gt|le|lt|eq|ne"
KNOWN_OPTIONS = {
    *("sdt", "ddt", "stag", "dtag", "alg", "scales", "scaling", "oflag"),
    *("dir", "dt", "tag", "axis", "group"),
    *("attr-scales", "attr-zero-points", "attr-post-ops"),
}
# These values ask for nothing.
DEFAULT_OPTIONS = {"--inplace=false", "--runtime-dim-mask=0", "--cross-engine=none"}


def parse_dims(text: str) -> Dims:
    return tuple(map(int, text.split("x")))


def parse_shapes(repro: str) -> list[Dims]:
    """A shorter src1 gets trailing 1s."""
    shapes = [parse_dims(text) for text in repro.split()[-1].split(":")]
    return [shape + (1,) * (len(shapes[0]) - len(shape)) for shape in shapes]


def parse_dst_dims(repro: str) -> Dims:
    return tuple(map(max, zip(*parse_shapes(repro), strict=True)))


def parse_policy(text: str) -> int:
    return POLICIES[text] if text in POLICIES else int(text)


def fill(fields: Sequence[str], *defaults: str) -> list[str]:
    """Gives each absent or empty field its default."""
    padded = [*fields, *[""] * len(defaults)]
    return [field or default for field, default in zip(padded, defaults, strict=False)]


def broadcast(entries: list[str], count: int) -> list[str]:
    return entries * count if len(entries) == 1 else entries


def call(function: str, *arguments: Expression) -> Call:
    return Call(function, arguments)


def multiply(value: Expression, factor: Expression | None) -> Expression:
    return value if factor in (None, 1.0) else call("mul", value, factor)


class Parser:
    def __init__(self, repro: str) -> None:
        driver, *options, _ = repro.split()
        self.driver = driver.removeprefix("--")
        self.options = dict(
            option.removeprefix("--").split("=", 1)
            for option in options
            if option not in DEFAULT_OPTIONS
        )
        if unknown := sorted(self.options.keys() - KNOWN_OPTIONS):
            raise UnsupportedError(f"--{unknown[0]}")
        self.dims = parse_dst_dims(repro)
        self.rank = len(self.dims)
        self.inputs: list[Tensor] = []
        self.sources = self.add_sources(parse_shapes(repro))
        self.dst = self.make_dst()

    def parse(self) -> Problem:
        value = self.apply_primitive()
        for post_op in self.get_entries("attr-post-ops"):
            value = self.apply_post_op(value, *post_op)
        if (scale := self.add_quantization("scale", "dst")) is not None:
            inverse = 1 / scale if isinstance(scale, float) else call("invert", scale)
            value = multiply(value, inverse)
        if (zero_point := self.add_quantization("zero point", "dst")) is not None:
            value = call("add", value, zero_point)
        return Problem(
            tuple(self.inputs),
            value,
            self.dst,
            self.get_shuffle(),
            self.get_compensations(),
        )

    def get_entries(self, option: str) -> list[list[str]]:
        entries = self.options.get(option, "").split("+")
        return [entry.split(":") for entry in entries if entry]

    def add_input(self, tensor: Tensor) -> Load:
        self.inputs.append(tensor)
        return Load(len(self.inputs) - 1)

    def get_layout(self, tag: str) -> Layout:
        if tag not in ("any", "undef"):
            return parse_tag(tag, self.rank)
        blocked = [source.layout for source in self.inputs if source.layout.blocks]
        return blocked[0] if blocked and self.driver == "sum" else self.inputs[0].layout

    def add_sources(self, shapes: list[Dims]) -> list[Load]:
        default = "f32:f32" if self.driver in ("binary", "sum") else "f32"
        types = self.options.get("sdt", self.options.get("dt", default)).split(":")
        count = len(types) if self.driver == "sum" else len(shapes)
        default = "abx:any" if self.driver == "binary" else "abx"
        tags = self.options.get("stag", self.options.get("tag", default)).split(":")
        types, tags = broadcast(types, count), broadcast(tags, count)
        return [
            self.add_input(
                Tensor(types[i], shapes[i % len(shapes)], self.get_layout(tags[i]))
            )
            for i in range(count)
        ]

    def make_dst(self) -> Tensor:
        implied = {"rnn-weights": "s8", "shuffle": self.inputs[0].type}
        type_name = self.options.get("ddt", implied.get(self.driver, "f32"))
        default = "abx" if self.driver in ("reorder", "rnn-weights") else "any"
        layout = self.get_layout(self.options.get("dtag", default))
        return Tensor(type_name, self.dims, layout)

    def add_quantization(self, role: Role, argument: str) -> Expression | None:
        option = "attr-scales" if role == "scale" else "attr-zero-points"
        for name, policy, *rest in self.get_entries(option):
            if name.removesuffix("0") != argument:
                continue
            if policy == "common" and rest and not re.match("[a-z]", rest[0]):
                if rest[0]:
                    return float(rest[0])
                del rest[0]
            type_name, groups = fill(rest, "f32" if role == "scale" else "s32", "1")
            dims = list(apply_mask(self.dims, parse_policy(policy)))
            for position, size in enumerate(reversed(parse_dims(groups)), 1):
                dims[-position] //= size
            layout = row_major(self.rank)
            return self.add_input(Tensor(type_name, tuple(dims), layout, role))
        return None

    def dequantize(self, value: Expression, argument: str) -> Expression:
        if (zero_point := self.add_quantization("zero point", argument)) is not None:
            value = call("sub", value, zero_point)
        return multiply(value, self.add_quantization("scale", argument))

    def apply_primitive(self) -> Expression:
        if self.driver == "sum":
            scales = self.options.get("scales", "1").split(":")
            factors = map(float, broadcast(scales, len(self.sources)))
            total, *terms = map(multiply, self.sources, factors)
            for term in terms:
                total = call("add", total, term)
            return total
        value = self.dequantize(self.sources[0], "src")
        if self.driver == "binary":
            name = self.options.get("alg", "add").lower().removeprefix("binary_")
            if not re.fullmatch(ALGORITHMS, name):
                raise UnsupportedError(name)
            return call(name, value, self.dequantize(self.sources[1], "src1"))
        if self.driver == "rnn-weights":
            mask = ~0b111 if self.options.get("scaling") == "per_oc" else 0
            dims = apply_mask(self.dims, mask)
            scale = Tensor("f32", dims, row_major(self.rank), "scale")
            return multiply(value, self.add_input(scale))
        return value

    def add_operand(self, type_name: str, policy: str, tag: str) -> Load:
        """As in oneDNN, `any` is dst's layout unless the operand is only a vector."""
        dims = apply_mask(self.dims, parse_policy(policy))
        if tag not in ("any", "undef"):
            layout = parse_tag(tag, self.rank)
        elif dims.count(1) + 1 < self.rank:
            layout = self.dst.layout
        else:
            layout = row_major(self.rank)
        return self.add_input(Tensor(type_name, dims, layout))

    def apply_sum(self, value: Expression, fields: Sequence[str]) -> Expression:
        scale, zero_point, type_name = fill(fields, "1", "0", self.dst.type)
        if type_name != self.dst.type:
            raise UnsupportedError("a sum post-op of another type")
        if self.dst not in self.inputs[len(self.sources) :]:
            self.add_input(self.dst)
        old: Expression = Load(self.inputs.index(self.dst, len(self.sources)))
        if int(zero_point):
            old = call("sub", old, float(zero_point))
        return call("add", value, multiply(old, float(scale)))

    def apply_post_op(self, value: Expression, name: str, *fields: str) -> Expression:
        name = re.sub("^(binary|eltwise)_|_use_dst_for_bwd$|_dst$", "", name.lower())
        if name == "select":
            raise UnsupportedError(name)
        if name == "sum":
            return self.apply_sum(value, fields)
        if name == "prelu":
            (policy,) = fill(fields, "common")
            return call(name, value, self.add_operand("f32", policy, "axb"))
        if re.fullmatch(ALGORITHMS, name):
            operand = self.add_operand(*fill(fields, "f32", "common", "any"))
            return call(name, value, operand)
        alpha, beta, scale = map(float, fill(fields, "0", "0", "1"))
        return multiply(call(name, value, alpha, beta), scale)

    def get_shuffle(self) -> Shuffle | None:
        if self.driver != "shuffle":
            return None
        axis = int(self.options.get("axis", "1"))
        size = int(self.options.get("group", "1"))
        is_backward = self.options.get("dir") == "BWD_D"
        return Shuffle(axis, self.dims[axis] // size if is_backward else size)

    def get_compensations(self) -> tuple[Compensation, ...]:
        if self.driver == "rnn-weights":
            return (Compensation(~0b100, 1, "f32"),)
        factors = {"s8s8_comp": -128, "zp_comp": -1}
        return tuple(
            Compensation(int(mask), factors[kind], "s32")
            for kind, mask in self.get_entries("oflag")
        )


def parse_problem(repro: str) -> Problem:
    return Parser(repro).parse()
