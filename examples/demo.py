"""Compiles quantize.mlir, runs it on the default device, and checks it with NumPy.

gpuprim-compile and gpuprim-run must be on PATH; `./dev demo` sees to that.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SOURCE = Path(__file__).resolve().with_name("quantize.mlir")
BLOCK = 16


def run(folder: Path, *command: str) -> None:
    print("$", shlex.join(command), flush=True)
    if subprocess.run(command, cwd=folder, check=False).returncode != 0:
        sys.exit(1)


def find_target_flag() -> str:
    """The `--target` of the default device, which is listed first."""
    listed = subprocess.run(
        ["gpuprim-run", "--list-devices"], capture_output=True, text=True, check=False
    )
    found = re.search(r"--target=\S+", listed.stdout)
    if not found:
        sys.exit(listed.stdout + listed.stderr)
    return found[0]


def quantize(
    x: NDArray[np.float16], bias: NDArray[np.float32], scale: np.float32
) -> NDArray[np.uint8]:
    """Takes NHWC and returns nChw16c, both in their physical shapes."""
    positive = np.maximum(x.astype(np.float32) + bias.ravel(), 0)
    rounded = np.rint(positive * (np.float32(1) / scale)).clip(0, 255)
    padded = np.pad(rounded, [(0, 0), (0, 0), (0, 0), (0, -x.shape[3] % BLOCK)])
    blocks = padded.reshape(*x.shape[:3], -1, BLOCK).transpose(0, 3, 1, 2, 4)
    return np.asarray(blocks, dtype=np.uint8)


def main() -> None:
    random = np.random.default_rng(0)
    x = random.normal(size=(2, 14, 14, 67)).astype(np.float16)
    bias = random.normal(size=(1, 67, 1, 1)).astype(np.float32)
    scale = np.float32(0.015)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "x.npy", x)
        np.save(folder / "bias.npy", bias)
        np.save(folder / "scale.npy", scale)
        target = find_target_flag()
        run(folder, "gpuprim-compile", str(SOURCE), target, "--explain", "-o", "q.gpb")
        inputs = ["--input=x.npy", "--input=bias.npy", "--input=scale.npy"]
        run(folder, "gpuprim-run", "q.gpb", *inputs, "--output=result.npy")
        result = np.load(folder / "result.npy")

    if not np.array_equal(result, quantize(x, bias, scale)):
        sys.exit("The result differs from NumPy's.")
    print(f"All {result.size} bytes of the result match NumPy's.")


if __name__ == "__main__":
    main()
