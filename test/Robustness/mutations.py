# RUN: %python %s %S/Inputs/seeds.mlir %S/Inputs/version1/ops.mlir \
# RUN:   %S/Inputs/version1/program.mlir %{source}/test/Target/Inputs/kernel.mlir
"""No change to the given MLIR files crashes a pass or a back end, in any order.

GPUPRIM_DRAWS sets the number of mutants, and GPUPRIM_SEED which ones they are. For a
long run, name all of the suite's files. A finding is printed with its command.
"""

import os
import random
import re
import sys
from pathlib import Path

import capped

MARKER = "\n// -----\n"
MUTANTS_PER_ROUND = 60
OPT = ["gpuprim-opt", "--split-input-file", "--mlir-disable-threading"]
TARGETS = ["gen9", "xe-hpg", "xe-hpc", "sm_90", "sm_90"]
STAGES = [
    "--gpuprim-check-layouts",
    "--gpuprim-decompose",
    "--gpuprim-import=target={}",
    "--gpuprim-fuse",
    "PLACE",
    "--convert-gpuprim-to-gpu=target={}",
    "--gpuprim-expand-numerics",
    "--gpuprim-serialize-kernels",
    "--gpuprim-lower-launches",
]
# What takes the place of PLACE: for a bundle, and for another compiler's module.
PLACERS = ["--gpuprim-assign-buffers", "--gpuprim-outline"]
SIZES = [0, 1, 2, 3, 7, 16, 33, 2**31 - 1, 2**31, 2**32, 2**40 + 1, 2**56, 2**63 - 1]
INTEGERS = ["i1", "i4", "ui4", "i8", "ui8", "si8", "i16", "i32", "i64", "i128", "index"]
FLOATS = ["f16", "bf16", "f32", "f64", "f128", "f8E5M2", "f8E8M0FNU", "f4E2M1FN"]
INDICES = ["0", "-{}", "({} floordiv 3)", "({} mod 5)", f"({{}} * {2**62})", "s0"]

# What to replace, and by what. With no list, by another match in the same text.
# MLIR's own parser crashes on a huge vector, and on an array of `index`.
RULES = [
    (r"(?<!vector<)(?<=[<x])(\d+|\?)(?=x)", [*SIZES, *["?"] * 6]),
    # An extent together with the sizes and offsets that must agree with it.
    (r"(?<!vector<)(?<=[<x \[(])[2-9]\d*(?![\d.])", SIZES),
    (r"(?<=[ \[(])-?\d+(?![\w.])", [*SIZES, -1, -(2**63), "?"]),
    (
        r"(?<!array<)(?<=[ <x(])(u?i\d+|b?f\d+(E\w+)?|index)\b",
        [*INTEGERS, *FLOATS, "complex<f32>"],
    ),
    (r"(?<=<)(\d+x|\?x)", ["", "1x{}", "{}2x", "0x{}"]),
    (r"(?<=[ (])d\d(?=.*\)>)(?!.*(->|:) \()", INDICES),
    (r"(?<=layout<)\w+", ["{}, offset = ?", "{}, offset = 3", "ba", "Ab3a", "aBcd8b"]),
    (r"%\w+", None),
    (r"tensor<[^<>]*(<[^<>]*>)?>", None),
    (r"\b(arith|math|gpuprim)\.\w+", None),
    (r"(?m)^.*\n", ["", "{}{}"]),
]


def mutate(text, draw):
    """Replaces one token, or each that equals it, which more often stays valid."""
    pattern, choices = draw.choice(RULES)
    matches = list(re.finditer(pattern, text))
    if not matches:
        return mutate(text, draw)
    old = draw.choice(matches)
    new = str(draw.choice(choices or [match[0] for match in matches]))
    new = new.replace("{}", old[0])
    if draw.random() < 0.4:
        return text[: old.start()] + new + text[old.end() :]
    return re.sub(pattern, lambda match: new if match[0] == old[0] else match[0], text)


def apply(passes, modules):
    """Returns the modules that come out, after reporting any that crash."""
    command = [*OPT, "--mlir-print-local-scope", *passes]
    ran = capped.run(*command, text=MARKER.join(modules), seconds=20)
    if ran.returncode in (0, 1):
        return [module for module in ran.stdout.split(MARKER[1:]) if module.strip()]
    if len(modules) == 1:
        report(command, ran, modules[0])
        return []
    half = len(modules) // 2
    return apply(passes, modules[:half]) + apply(passes, modules[half:])


def report(command, ran, module):
    """Passes over what crashes MLIR's own parser, verifiers or folders."""
    upstream = ["mlir-opt", "--allow-unregistered-dialect", "--canonicalize"]
    if capped.run(*upstream, text=module).returncode not in (0, 1):
        return
    findings.append(module)
    print(
        f"// {' '.join(command)} gives {ran.returncode}\n{module}{MARKER}", flush=True
    )


def read_seeds(paths):
    """Each function alone, unless it refers to others."""
    seeds = []
    for module in apply([], [Path(path).read_text() for path in paths]):
        functions = re.findall(r"(?ms)^  func\.func [^\n]*\{\n.*?^  \}\n", module)
        seeds += [module] if re.search(r"gpu\.module|call @", module) else functions
    return [seed for seed in seeds if len(seed) < 8000]


def run_round(seeds, draw):
    target = draw.choice(TARGETS)
    placer = draw.choice(PLACERS)
    stages = [stage.format(target).replace("PLACE", placer) for stage in STAGES]
    # Mutating what some stages leave imitates hand-written kernels and launches.
    start = draw.choice([0, 0, 0, 0, 0, 2, 4, 4, 5, 6, 7, 8])
    sources = apply(stages[:start], draw.choices(seeds, k=6 if start else 30))
    mutants = []
    for text in draw.choices(sources, k=MUTANTS_PER_ROUND) if sources else []:
        for _ in range(draw.choice([1, 1, 2])):
            text = mutate(text, draw)
        mutants.append(text)
    valid = apply([], mutants)
    apply(stages[start:], valid)
    apply(draw.choices([*stages, "--canonicalize"], k=draw.randint(1, 3)), valid)
    for module in valid[:2] if start == 0 else []:
        command = ["gpuprim-compile", "-", f"--target={target}", "--explain"]
        ran = capped.run(*command, text=module)
        if ran.returncode not in (0, 1) or "bad_alloc" in ran.stderr:
            report(command, ran, module)
    return len(valid)


def main(paths):
    seeds = read_seeds(paths)
    draw = random.Random(os.environ.get("GPUPRIM_SEED", "0"))
    rounds = range(0, int(os.environ.get("GPUPRIM_DRAWS", "360")), MUTANTS_PER_ROUND)
    valid = sum(run_round(seeds, draw) for _ in rounds)
    print(f"// {valid} valid mutants of {len(seeds)} seeds, {len(findings)} findings")
    assert valid > 0 and not findings


findings = []
main(sys.argv[1:])
