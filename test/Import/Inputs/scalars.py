"""Writes scalar code that has one defined result for every input."""

INTEGERS = ["i1", "i8", "i16", "i32", "i64"]
FLOATS = ["f16", "bf16", "f32", "f64"]

SHIFTS = ["shli", "shrui", "shrsi"]
DIVISIONS = ["divui", "divsi", "remui", "remsi", "ceildivui", "ceildivsi", "floordivsi"]
ON_BOOLEANS = ["addi", "subi", "muli", "andi", "ori", "xori"]
ON_BOOLEANS += ["minsi", "maxsi", "minui", "maxui"]
ON_FLOATS = ["addf", "subf", "mulf", "divf", "minimumf", "maximumf"]
FLOAT_UNARY = ["arith.negf", "math.absf", "math.sqrt", "math.floor", "math.ceil"]
FLOAT_UNARY += ["math.trunc", "math.round", "math.roundeven"]
ORDERS = ["lt", "le", "gt", "ge"]
INTEGER_PREDICATES = ["eq", "ne"] + [sign + order for sign in "su" for order in ORDERS]
FLOAT_PREDICATES = [nan + order for nan in "ou" for order in [*ORDERS, "eq", "ne"]]
FLOAT_PREDICATES += ["ord", "uno"]


def get_width(element):
    return int(element.lstrip("ibf"))


def get_binary_ops(element):
    if element in FLOATS:
        return ON_FLOATS
    return ON_BOOLEANS + ([] if element == "i1" else SHIFTS + DIVISIONS)


def get_unary_ops(element):
    if element in FLOATS:
        return FLOAT_UNARY
    return [] if element == "i1" else ["math.absi", "math.ctpop", "math.ctlz"]


def get_predicates(element):
    return FLOAT_PREDICATES if element in FLOATS else INTEGER_PREDICATES


class Code:
    """Lines of ops. Each method adds some, and returns the name of the result."""

    def __init__(self, prefix):
        self.lines = []
        self._prefix = prefix

    def emit(self, text):
        name = f"%{self._prefix}{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def constant(self, value, element):
        if element == "i1":
            return self.emit(f"arith.constant {'true' if value % 2 else 'false'}")
        number = f"{value:.6e}" if element in FLOATS else value
        return self.emit(f"arith.constant {number} : {element}")

    def unary(self, op, x, element):
        return self.emit(f"{op} {x} : {element}")

    def binary(self, op, x, y, element):
        if op in SHIFTS:
            mask = self.constant(get_width(element) - 1, element)
            y = self.binary("andi", y, mask, element)
        if op in DIVISIONS:
            # Neither 0 nor -1.
            y = self.binary("ori", y, self.constant(2, element), element)
            y = self.binary("andi", y, self.constant(-5, element), element)
        return self.emit(f"arith.{op} {x}, {y} : {element}")

    def compare(self, predicate, x, y, element):
        op = "cmpf" if element in FLOATS else "cmpi"
        return self.emit(f"arith.{op} {predicate}, {x}, {y} : {element}")

    def cast(self, x, source, result, signed=True):
        sign = "s" if signed else "u"
        if source == result:
            return x
        if source in FLOATS and result in INTEGERS:
            x, op = self._clamp(x, source, result, signed), f"fpto{sign}i"
        elif result in FLOATS and source in INTEGERS:
            op = f"{sign}itofp"
        elif source in INTEGERS:
            op = f"ext{sign}i" if get_width(source) < get_width(result) else "trunci"
        elif get_width(source) == get_width(result) or (source, result) == (
            "f64",
            "bf16",
        ):
            # Upstream's CPU lowering rounds the latter twice, and gpuprim once.
            return self.cast(self.cast(x, source, "f32"), "f32", result)
        else:
            op = "extf" if get_width(source) < get_width(result) else "truncf"
        return self.emit(f"arith.{op} {x} : {source} to {result}")

    def _clamp(self, x, source, result, signed):
        """Gives 0 for a float whose conversion is undefined."""
        bits = min(get_width(result) - signed, 15 if source == "f16" else 64)
        end = 2.0**bits * 0.99
        zero = self.constant(0, source)
        low = self.constant(-end, source) if signed else zero
        above = self.compare("oge", x, low, source)
        below = self.compare("olt", x, self.constant(end, source), source)
        fits = self.binary("andi", above, below, "i1")
        return self.emit(f"arith.select {fits}, {x}, {zero} : {source}")


def write_generic(name, arguments, code, results, size):
    """A function of one op. Its body has `%x0`, `%x1`..., and yields `results`,
    which are pairs of a name and a type."""

    def join(pattern, elements):
        tensors = [f"tensor<{size}x{element}>" for element in elements]
        return ", ".join(
            pattern.format(i=i, element=element, tensor=tensor)
            for i, (element, tensor) in enumerate(zip(elements, tensors, strict=True))
        )

    names, types = zip(*results, strict=True)
    outputs = join("{tensor}", types)
    maps = join("affine_map<(i) -> (i)>", [*arguments, *types])
    lines = [
        f"func.func @{name}({join('%in{i}: {tensor}', arguments)}) -> ({outputs}) {{",
        *(
            f"%e{i} = tensor.empty() : tensor<{size}x{element}>"
            for i, element in enumerate(types)
        ),
        f"%r:{len(types)} = linalg.generic",
        f'{{indexing_maps = [{maps}], iterator_types = ["parallel"]}}',
        f"ins({join('%in{i}', arguments)} : {join('{tensor}', arguments)})",
        f"outs({join('%e{i}', types)} : {outputs}) {{",
        f"^bb0({join('%x{i}: {element}', arguments)},",
        f"{join('%out{i}: {element}', types)}):",
        *code.lines,
        f"linalg.yield {', '.join(names)} : {', '.join(types)}",
        f"}} -> ({outputs})",
        f"return {join('%r#{i}', types)} : {outputs}",
    ]
    return "\n  ".join(lines) + "\n}\n"
