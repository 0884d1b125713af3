# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Each limit of docs/guarantees.md, with little memory and time."""

from pathlib import Path

import capped
import numpy as np
from capped import refuses
from harness import Program, integers, main, same

COMPILE = ["gpuprim-compile", "--target=xe-hpc", "--target=sm_90", "-o", "out.gpb"]


def refuses_source(message, text):
    refuses(message, *COMPILE, "-", text=text)


def compiles(text):
    ran = capped.run(*COMPILE, "-", text=text)
    assert ran.returncode == 0, (ran.returncode, ran.stderr)
    assert Path("out.gpb").stat().st_size < 1 << 20


def reorder(shape, layout=None):
    dims = "x".join(map(str, shape))
    encoding = f", #gpuprim.layout<{layout}>" if layout else ""
    return f"""
      !in = tensor<{dims}xf32>
      !out = tensor<{dims}xf16{encoding}>
      func.func @f(%x: !in) -> !out {{
        %r = gpuprim.reorder %x : !in -> !out
        return %r : !out
      }}"""


NEGATE = "%b = arith.negf %a : f32"


def fused(index="d0", extent=64, where=None, body=NEGATE, reads=1, source=None):
    maps = ", ".join([f"affine_map<(d0)[s0] -> ({index})>"] * reads)
    sets = f"where [affine_set<(d0) : ({where})>]" if where else ""
    inputs = " : ".join(", ".join([word] * reads) for word in ("%x", "!in"))
    others = "".join(f", %a{number}: f32" for number in range(1, reads))
    return f"""
      !t = tensor<{extent}xf32>
      !in = tensor<{extent if source is None else source}xf32>
      func.func @f(%x: !in, %y: !t) -> !t {{
        %r = gpuprim.fused ins({inputs}) outs(%y : !t) maps [{maps}] {sets} {{
        ^bb0(%a: f32{others}):
          {body}
          gpuprim.yield %b : f32
        }} -> !t
        return %r : !t
      }}"""


def generic(index):
    return f"""
      !t = tensor<?xf32>
      func.func @f(%x: !t) -> !t {{
        %r = linalg.generic {{iterator_types = ["parallel"], indexing_maps = [
            affine_map<(d0) -> ({index})>, affine_map<(d0) -> (d0)>]}}
            ins(%x : !t) outs(%x : !t) {{
        ^bb0(%a: f32, %b: f32):
          linalg.yield %a : f32
        }} -> !t
        return %r : !t
      }}"""


def remainders(count):
    """A sum that has four nodes for each term, and does not simplify."""
    return " + ".join(f"d0 mod {divisor}" for divisor in range(2, count + 2))


def test_rank_and_blocks():
    compiles(reorder([3] * 12, "lkjihgfedcba"))
    for rank in (13, 1000):
        refuses_source(f"rank must be at most 12, but is {rank}", reorder([1] * rank))
    compiles(reorder([3, 5], "AB" + "1a2b" * 16))
    refuses_source("at most 32 blocks", reorder([3, 5], "AB" + "1a1b" * 10_000))


def test_sizes():
    compiles(reorder([2**28, 2**28], "ba"))
    compiles(reorder([3, 9007199254740881], "ba"))
    for shape in ([2**56 + 1], [2**32, 2**32], [0, 2**63 - 1]):
        refuses_source("spans over 2^56 elements", reorder(shape))
    for layout in (f"a, strides = [{2**62}]", f"a, offset = {2**63 - 1}"):
        refuses_source("spans over 2^56 elements", reorder([4], layout))
    refuses_source("more than 2^56 elements", reorder([4], f"A{2**32}a{2**32}a"))


def test_operands():
    """Fusion merges equal reads."""
    compiles(fused(reads=5000))
    refuses("takes at most 192", *COMPILE, "--no-fuse", "-", text=fused(reads=5000))


def test_arguments_of_a_kernel():
    """A tensor whose sizes are its own brings its own strides."""
    count, tensor = 100, "tensor<?x?x?x?xf32>"
    names, types = [f"%x{n}" for n in range(count)], ", ".join([tensor] * count)
    maps = ", ".join(["affine_map<(a, b, c, d) -> (d, c, b, a)>"] * count)
    sums = (f"%s{n} = arith.addf %s{n - 1}, %a{n} : f32" for n in range(1, count))
    source = f"""
      func.func @f({", ".join(f"{name}: {tensor}" for name in names)}) -> {tensor} {{
        %r = gpuprim.fused ins({", ".join(names)} : {types}) outs(%x0 : {tensor})
            maps [{maps}] {{
        ^bb0({", ".join(f"%a{n}: f32" for n in range(count))}):
          %s0 = arith.negf %a0 : f32
          {" ".join(sums)}
          gpuprim.yield %s{count - 1} : f32
        }} -> {tensor}
        return %r : {tensor}
      }}"""
    refuses_source("exceed the 255 arguments that xe-hpc allows", source)


def test_long_bodies():
    steps = "".join(f"%v{n + 1} = arith.mulf %v{n}, %a : f32\n" for n in range(3000))
    first, last = "%v0 = arith.negf %a : f32\n", "%b = arith.negf %v3000 : f32"
    compiles(fused(body=first + steps + last))


def test_errors_in_bodies_name_scalars():
    body = "%i = arith.fptosi %a : f32 to i128\n%b = arith.sitofp %i : i128 to f32"
    message = "<stdin>:7:16: error: 'arith.fptosi' op has type 'i128'"
    refuses_source(message, fused(body=body))


def test_long_indices():
    compiles(fused(remainders(40), 10**6))
    too_long = "at most 1024 operators and operands"
    refuses_source(too_long, fused(remainders(257), 10**6))
    refuses_source(too_long, fused(where=remainders(5000) + " >= 0"))
    product = " * ".join(f"(s0 + s0 floordiv {n} + 1)" for n in range(2, 30))
    refuses_source(too_long, fused(f"({product}) mod s0", "?"))
    constraints = ", ".join(f"d0 mod {n} >= 1" for n in range(2, 2000))
    refuses_source("at most 1024 constraints", fused(where=constraints))


def test_indices_that_overflow():
    for index in (f"(d0 * {2**58}) mod 63", f"(d0 * s0 * {2**52}) mod 63"):
        refuses_source("an index overflows", fused(index))
    refuses_source("an index overflows", fused(f"(d0 + {2**63 - 1}) mod 5", "?"))


def test_import_leaves_what_is_past_a_limit():
    for index, reason in [
        (remainders(200), "too long"),
        (f"d0 * {2**62}", "overflows"),
    ]:
        flag = "--gpuprim-import=target=xe2 remarks"
        ran = capped.run("gpuprim-opt", flag, text=generic(index))
        assert ran.returncode == 0 and "linalg.generic" in ran.stdout, ran.stderr
        assert reason in ran.stderr, ran.stderr


def test_indices_outside_the_input():
    refuses_source("reads index 120 of dim 0", fused("(d0 mod 7) * 20"))
    refuses_source("reads index -1 of dim 0", fused("d0 - 1", 2**56))
    refuses_source("reads index 64 of dim 0", fused("d0 + 2", where="d0 <= 62"))
    # One index in millions, which no halving of the space would find.
    rare = "d0 * 2 - (d0 floordiv 2) * 4 + (d0 mod 4099 + d0 mod 4111) * 2"
    refuses_source("reads index 16418 of dim 0", fused(rare, 4 * 10**7, source=16418))
    compiles(fused(rare, 4 * 10**7, source=16419))
    refuses_source("reads index -1 of dim 0", fused("d0 - 1", source="?"))
    refuses_source("reads index 8 of dim 0", fused("8", "?", source=8))
    compiles(fused("d0", "?", source=0))
    compiles(fused("d0 + 2", where="d0 <= 61"))
    compiles(fused("d0 * 2 - (d0 floordiv 32) * 63"))


def insertion(offset, size, stride, tie):
    return f"""
      !part = tensor<{size}xf32>
      !t = tensor<8xf32>
      func.func @f(%x: !part, %y: !t {tie}) -> !t {{
        %offset = arith.constant {offset} : index
        %stride = arith.constant {stride} : index
        %r = tensor.insert_slice %x into %y[%offset] [{size}] [%stride] : !part into !t
        return %r : !t
      }}"""


def test_insertions_that_overflow():
    outside = "the slice must lie within the destination"
    for tie in ("", "{gpuprim.tied = 0}"):
        refuses_source(outside, insertion(2**63 - 1, 3, 1, tie))
        refuses_source(outside, insertion(1, 3, 2**63 - 1, tie))
        compiles(insertion(1, 1, 2**63 - 1, tie))


def test_long_chains_of_renamings():
    steps = ["tensor.cast %v{} : !t to !t", "tensor.concat dim(0) %v{} : (!t) -> !t"]
    chain = "".join(f"%v{n + 1} = {steps[n % 2].format(n)}\n" for n in range(30_000))
    text = f"""
      !t = tensor<?xf32>
      func.func @f(%v0: !t) -> !t {{
        {chain} %r = gpuprim.eltwise relu %v30000 : !t -> !t
        return %r : !t
      }}"""
    ran = capped.run("gpuprim-opt", "--gpuprim-decompose", text=text)
    assert ran.returncode == 0 and ran.stdout.count("tensor.dim") == 1, ran.stderr


def test_nesting_of_text():
    for text in ("[" * 10**5, "module {" * 10**5, fused("(" * 10**5)):
        refuses_source("brackets nest at most 128 deep", text)
    refuses("<stdin>:2:129: error:", "gpuprim-opt", text="\n" + "(" * 129)
    brackets = "([{<" * 200
    compiles(f"// {brackets}" + reorder([4]).replace("@f", f'@"\\"{brackets}"'))


def splats(extent):
    return f"""
      !t = tensor<{extent}xf32>
      !bits = tensor<{extent}xi32>
      !blocked = tensor<{extent}x3xi8, #gpuprim.layout<aB4b>>
      func.func @f(%x: !t) -> (!t, !bits, !blocked) {{
        %c = arith.constant dense<1.5> : !t
        %sum = gpuprim.fused ins(%x, %c : !t, !t) outs(%c : !t)
            maps [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>] {{
        ^bb0(%a: f32, %b: f32):
          %r = arith.addf %a, %b : f32
          gpuprim.yield %r : f32
        }} -> !t
        %bits = gpuprim.bitcast %c : !t -> !bits
        %sevens = arith.constant dense<7> : !blocked
        return %sum, %bits, %sevens : !t, !bits, !blocked
      }}"""


def test_splats_are_not_stored():
    compiles(splats(2**40))
    extent = 300_001
    x = integers(extent, np.float32)
    total, bits, sevens = Program(splats(extent)).run(x)
    same(total, x + 1.5)
    same(bits.view(np.float32), np.full(extent, 1.5, np.float32))
    same(sevens, np.tile(np.int8([7, 7, 7, 0]), (extent, 1, 1)))


def test_file_sizes():
    compiles(reorder([4]))
    run = ["gpuprim-run", "out.gpb", "--output=y.npy"]
    with open("huge.npy", "wb") as sparse:
        sparse.truncate(257 << 30)
    refuses("limit of 4096 MiB", *COMPILE, "huge.npy")
    refuses("limit of 4096 MiB", "gpuprim-opt", "huge.npy")
    refuses("limit of 2048 MiB", "gpuprim-run", "huge.npy")
    refuses("limit of 16 MiB", "gpuprim-bench", "--list", "--batch=huge.npy")
    refuses("limit of 16 MiB", "gpuprim-bench", "--list", "--batch=/dev/zero")
    refuses("limit of 65536 MiB", "gpuprim-bench", "--list", "--log=huge.npy")
    # A device's driver takes more addresses than the cap allows.
    ran = capped.run(*run, "--input=huge.npy", memory=None)
    Path("huge.npy").unlink()
    assert ran.returncode == 1 and "limit of 262144 MiB" in ran.stderr, ran.stderr


def test_batch_files():
    def write_lists(depth, copies):
        for level in range(1, depth):
            Path(f"list{level}").write_text(f"--batch=list{level + 1} " * copies)
        Path(f"list{depth}").write_text("--reorder 5")

    command = ["gpuprim-bench", "--list", "--batch=list1"]
    write_lists(32, copies=1)
    assert capped.run(*command).stdout == "--reorder --reset 5\n"
    write_lists(33, copies=1)
    refuses("list32:1: batch files nest at most 32 deep", *command)
    write_lists(6, copies=100)
    refuses("at most 20000 times", *command)
    options = [f"--{name}=" + ",".join(["ab"] * 2000) for name in ("stag", "dtag")]
    refuses("2000000", "gpuprim-bench", "--list", "--reorder", *options, "2x3")


main(globals())
