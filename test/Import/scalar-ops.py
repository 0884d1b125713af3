# RUN: %python %s
"""Each exact scalar op and cast gives upstream's bits, on each element type."""

import scalars
from differential import compare
from scalars import FLOATS, INTEGERS, Code


def write_special_ops(code, element):
    """The ops that random chains lack."""
    if element in FLOATS:
        code.lines.append(f"%sign = math.copysign %x0, %x1 : {element}")
        results = [("%sign", element)]
        for test in ("isnan", "isfinite"):
            results.append((code.unary(f"math.{test}", "%x0", element), "i1"))
        if element != "f64":
            results.append((code.binary("remf", "%x0", "%x1", element), element))
        return results
    if element == "i1":
        return []
    odd = code.binary("ori", "%x0", code.constant(1, element), element)
    code.lines += [
        f"%power = math.ipowi {odd}, %x1 : {element}",
        f"%signed:2 = arith.mulsi_extended %x0, %x1 : {element}",
        f"%unsigned:2 = arith.mului_extended %x0, %x1 : {element}",
        f"%sum:2 = arith.addui_extended %x0, %x1 : {element}, i1",
    ]
    names = ["%power", "%signed#1", "%unsigned#1", "%sum#0"]
    return [(name, element) for name in names] + [("%sum#1", "i1")]


def write_function(element):
    code = Code("v")
    results = write_special_ops(code, element)
    for op in scalars.get_unary_ops(element):
        results.append((code.unary(op, "%x0", element), element))
    for op in scalars.get_binary_ops(element):
        results.append((code.binary(op, "%x0", "%x1", element), element))
    for predicate in scalars.get_predicates(element):
        results.append((code.compare(predicate, "%x0", "%x1", element), "i1"))
    for other in INTEGERS + FLOATS:
        for signed in (True, False):
            results.append((code.cast("%x0", element, other, signed), other))
    return scalars.write_generic(f"on_{element}", [element] * 2, code, results, 50000)


compare("".join(map(write_function, INTEGERS + FLOATS)))
