"""Compiles MLIR with gpuprim-compile, and runs it on NumPy arrays with gpuprim-run."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

RANDOM = np.random.default_rng(0)


@dataclass
class Raw:
    """An argument given as its buffer's bytes, with the values of any `?`."""

    buffer: np.ndarray
    dims: tuple[int, ...] | None = None
    strides: tuple[int, ...] | None = None
    offset: int | None = None


class Program:
    """One function, compiled for Intel's devices and for an H100."""

    def __init__(self, source, *flags):
        self._folder = tempfile.TemporaryDirectory()
        self._path = Path(self._folder.name)
        (self._path / "f.mlir").write_text(source)
        targets = ["--target=xe-hpc", "--target=sm_90"]
        command = ["gpuprim-compile", "f.mlir", "-o", "f.gpb", "--explain"]
        compiled = self._execute(*command, *targets, *flags)
        assert compiled.returncode == 0, compiled.stderr
        self.launches = int(re.search(r"launches: (\d+)", compiled.stdout)[1])
        workspace = re.search(r"workspace: (\d*)", compiled.stdout)[1]
        self.workspace = int(workspace) if workspace else None
        moved = re.search(r"moved: (\d*)", compiled.stdout)[1]
        self.moved = int(moved) if moved else None
        self._num_results = re.search(r"\breturn\b([^:]*)", source)[1].count("%")

    def run(self, *inputs, raw=False):
        """Returns the result, or a list of several; with `raw`, as bytes."""
        suffix = "bin" if raw else "npy"
        ran = self._launch(inputs, suffix)
        assert ran.returncode == 0, ran.stderr
        paths = [self._path / name for name in self._name_outputs(suffix)]
        results = [np.fromfile(p, np.uint8) if raw else np.load(p) for p in paths]
        return results[0] if len(results) == 1 else results

    def refuses(self, message, *inputs):
        ran = self._launch(inputs, "refused.bin")
        assert ran.returncode == 1 and message in ran.stderr, ran.stderr
        assert not list(self._path.glob("*.refused.bin"))

    def _name_outputs(self, suffix):
        return [f"result{index}.{suffix}" for index in range(self._num_results)]

    def _launch(self, inputs, suffix):
        flags = [f"--output={name}" for name in self._name_outputs(suffix)]
        for index, value in enumerate(inputs):
            flags += self._write_input(index, value)
        return self._execute("gpuprim-run", "f.gpb", *flags)

    def _write_input(self, index, value):
        if not isinstance(value, Raw):
            np.save(self._path / f"{index}.npy", value)
            return [f"--input={index}.npy"]
        value.buffer.tofile(self._path / f"{index}.bin")
        return [f"--input={index}.bin"] + [
            f"--{name}={index}:" + "x".join(map(str, np.atleast_1d(numbers)))
            for name in ("dims", "strides", "offset")
            if (numbers := getattr(value, name)) is not None
        ]

    def _execute(self, *command):
        return subprocess.run(command, cwd=self._path, capture_output=True, text=True)


def integers(shape, dtype):
    """Random values that every type in these tests holds exactly."""
    return RANDOM.integers(-100, 100, shape).astype(dtype)


def blocked(x, size):
    """The physical tensor of NCHW values in nChw<size>c."""
    padded = np.pad(x, [(0, 0), (0, -x.shape[1] % size), (0, 0), (0, 0)])
    return padded.reshape(len(x), -1, size, *x.shape[2:]).transpose(0, 1, 3, 4, 2)


def same(actual, expected, message=""):
    np.testing.assert_array_equal(actual, expected, err_msg=message, strict=True)


def main(names):
    tests = [value for name, value in names.items() if name.startswith("test_")]
    assert tests
    for test in tests:
        print(test.__name__, flush=True)
        test()
