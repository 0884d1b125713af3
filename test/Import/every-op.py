# RUN: %python %s
"""Whatever scalar op is imported, on whatever type, compiles for that target."""

import re
import subprocess

from scalars import FLOATS, INTEGERS, Code, write_generic
from upstream import pipe

ON_FLOATS = {
    "math.{} %x0 : {t}": "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf"
    " erfc exp exp2 expm1 floor log log10 log1p log2 round roundeven rsqrt sin sinh"
    " sqrt tan tanh trunc",
    "math.{} %x0, %x1 : {t}": "atan2 copysign powf",
    "math.{} %x0, %x1, %x0 : {t}": "fma",
    "math.{} %x0 to [%x1, %x1] : {t}": "clampf",
    "math.{} %x0, %x2 : {t}, i64": "fpowi",
    "arith.{} %x0, %x1 : {t}": "addf divf remf minnumf maximumf",
}
ON_INTEGERS = {
    "math.{} %x0 : {t}": "absi ctlz cttz ctpop",
    "math.{} %x0, %x1 : {t}": "ipowi",
    "arith.{} %x0, %x1 : {t}": "muli divsi remui ceildivsi ceildivui shrsi maxsi",
}
NARROW = ["f8E5M2", "f8E4M3FN", "f8E8M0FNU", "f4E2M1FN", "i4"]


def list_ops(element):
    """Pairs of a line that defines `%y` and the type of that."""
    is_float = "f" in element
    ops = [
        ("%y = " + pattern.format(name, t=element), element)
        for pattern, names in (ON_FLOATS if is_float else ON_INTEGERS).items()
        for name in names.split()
    ]
    if is_float:
        tests = ["isnan", "isinf", "isfinite", "isnormal"]
        ops += [(f"%y = math.{test} %x0 : {element}", "i1") for test in tests]
        return [*ops, (f"%y, %y_ = math.sincos %x0 : {element}", element)]
    return [
        *ops,
        (f"%y_, %y = arith.mulsi_extended %x0, %x1 : {element}", element),
        (f"%y_, %y = arith.addui_extended %x0, %x1 : {element}, i1", "i1"),
    ]


def write_function(name, element, ops):
    code = Code("v")
    code.lines = [line.replace("%y", f"%y{i}") for i, (line, _) in enumerate(ops)]
    results = [(f"%y{i}", result) for i, (_, result) in enumerate(ops)]
    return write_generic(name, [element, element, "i64"], code, results, 2)


def find_left(functions, target):
    """The numbers of the functions whose op is left. No bundle comes of those."""
    source = "\n".join(text.replace("\n", " ") for text in functions)
    command = ["gpuprim-compile", "-", "-o", "/dev/null", f"--target={target}"]
    ran = subprocess.run(command, input=source, capture_output=True, text=True)
    return {int(n) - 1 for n in re.findall(r":(\d+):\d+: remark: left", ran.stderr)}


def check(target):
    ops = [(e, op) for e in INTEGERS + FLOATS + NARROW for op in list_ops(e)]
    functions = [write_function(f"f{i}", e, [op]) for i, (e, op) in enumerate(ops)]
    numbers = find_left(functions, target)
    taken, left = {}, set()
    for number, (element, op) in enumerate(ops):
        if number in numbers:
            left.add((re.search(r"= \w+\.(\w+)", op[0])[1], element))
        else:
            taken.setdefault(element, []).append(op)
    source = "".join(write_function(f"on_{e}", e, ops) for e, ops in taken.items())
    pipe(["gpuprim-compile", "-", "-o", "/dev/null", f"--target={target}"], source)
    return {(name, e) for name, e in left if name != "isnormal"}


for target in ("xe-hpg", "sm_90"):
    left = check(target)
    on_integers = {name for name, element in left if element != "f64"}
    assert on_integers == {"ctlz", "cttz", "mulsi_extended"}
    assert {element for _, element in left} == {"i1", "i4", "f64"}
    assert (("addf", "f64") in left) == (target == "xe-hpg")
