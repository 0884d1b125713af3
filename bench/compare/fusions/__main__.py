"""Compiles the chains and the weight packing, or times what was compiled."""

import argparse
import functools
import subprocess
from pathlib import Path

from .chains import list_chains
from .weights import make_packing

PACKED_ELEMENTS = ["f32", "f16"]


def compile_all(compiler: Path, folder: Path, target: str) -> None:
    def compile_one(label: str, source: str, *flags: str) -> None:
        bundle = folder / f"{label}.gpb"
        command = [compiler, "-", f"--target={target}", "-o", bundle, "--explain"]
        explained = subprocess.check_output(
            [*map(str, command), *flags], input=source, text=True
        )
        print(label, *(line for line in explained.splitlines() if "launches:" in line))

    folder.mkdir(parents=True, exist_ok=True)
    for chain in list_chains():
        compile_one(chain.label, chain.source)
    for element in PACKED_ELEMENTS:
        _, source = make_packing(element)
        compile_one(f"weights_{element}", source)
        compile_one(f"weights_{element}_separate", source, "--no-fuse")


def time_all(runner: Path, folder: Path) -> None:
    from . import formulas
    from .measure import DTYPES, make_inputs, time_bundle, time_inductor

    print("| Chain | gpuprim, µs | Inductor, µs | Its kernels | Speed-up |")
    print("|---|---:|---:|---:|---:|")
    for chain in list_chains():
        inputs = make_inputs(chain.arguments)
        formula = getattr(formulas, chain.formula)
        ours = time_bundle(runner, folder / f"{chain.label}.gpb", inputs, formula)
        peer, kernels = time_inductor(inputs, formula)
        figures = f"{ours:.1f} | {peer:.1f} | {kernels} | {peer / ours:.3f}"
        print(f"| `{chain.label}` | {figures} |", flush=True)

    print("\n| Weights packed to | Together, µs | Separate, µs | Ratio |")
    print("|---|---:|---:|---:|")
    for element in PACKED_ELEMENTS:
        inputs = make_inputs(make_packing(element)[0])
        formula = functools.partial(formulas.pack_weights, dtype=DTYPES[element])
        together, apart = (
            time_bundle(
                runner, folder / f"weights_{element}{kind}.gpb", inputs, formula
            )
            for kind in ("", "_separate")
        )
        print(f"| {element} | {together:.1f} | {apart:.1f} | {together / apart:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(
        "python3 -m bench.compare.fusions", description=__doc__
    )
    parser.add_argument("step", choices=["compile", "time"])
    parser.add_argument("bundles", type=Path, help="a folder")
    parser.add_argument("--tools", type=Path, default="build/bin", help="their folder")
    parser.add_argument("--target", default="sm_90")
    arguments = parser.parse_args()
    tools = arguments.tools.absolute()
    if arguments.step == "compile":
        compile_all(tools / "gpuprim-compile", arguments.bundles, arguments.target)
    else:
        time_all(tools / "gpuprim-run", arguments.bundles)


if __name__ == "__main__":
    main()
