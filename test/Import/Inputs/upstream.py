"""Runs a module's functions on the CPU, through upstream's lowering alone."""

import ctypes
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

PASSES = [
    f"transform-preload-library{{transform-library-paths={Path(__file__).parent}/lower_packs.mlir}}",
    "transform-interpreter",
    "func.func(llvm-request-c-wrappers,convert-elementwise-to-linalg)",
    "one-shot-bufferize{bufferize-function-boundaries copy-before-write"
    " function-boundary-type-conversion=identity-layout-map}",
    "convert-linalg-to-loops",
    "memref-expand",
    "expand-strided-metadata",
    "lower-affine",
    "convert-math-to-llvm{approximate-log1p=false}",
    "convert-math-to-funcs",
    "convert-math-to-libm",
    "convert-scf-to-cf",
    "convert-arith-to-llvm",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
]


def describe_memref(rank):
    class Memref(ctypes.Structure):
        _fields_ = [
            ("allocated", ctypes.c_void_p),
            ("aligned", ctypes.c_void_p),
            ("offset", ctypes.c_int64),
            ("shape", ctypes.c_int64 * rank),
            ("strides", ctypes.c_int64 * rank),
        ]

    return Memref


def to_memref(array):
    strides = tuple(int(np.prod(array.shape[dim + 1 :])) for dim in range(array.ndim))
    address = array.ctypes.data
    return describe_memref(array.ndim)(address, address, 0, array.shape, strides)


def from_memref(memref, dtype):
    shape = tuple(memref.shape)
    size = int(np.prod(shape)) * dtype.itemsize
    address = (memref.aligned or 0) + memref.offset * dtype.itemsize
    return np.frombuffer(ctypes.string_at(address, size), dtype).reshape(shape)


def pipe(command, text):
    ran = subprocess.run(command, input=text, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


class Reference:
    def __init__(self, source):
        pipeline = f"--pass-pipeline=builtin.module({','.join(PASSES)})"
        lowered = pipe(["mlir-opt", pipeline], source)
        code = pipe(["mlir-translate", "--mlir-to-llvmir"], lowered)
        llvm = Path(shutil.which("mlir-opt")).resolve().parents[1]
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/reference.so"
            support = [f"-L{llvm}/lib", f"-Wl,-rpath,{llvm}/lib"]
            support += ["-lmlir_c_runner_utils", "-lmlir_float16_utils", "-lm"]
            flags = ["-shared", "-fPIC", "-w", "--rtlib=compiler-rt", "-Wl,-Bsymbolic"]
            pipe(["clang", *flags, "-x", "ir", "-", "-o", path, *support], code)
            self._library = ctypes.CDLL(path)

    def run(self, name, inputs, result_types):
        """`result_types` has each result's rank and NumPy type."""

        class Results(ctypes.Structure):
            _fields_ = [
                (f"r{index}", describe_memref(rank))
                for index, (rank, _) in enumerate(result_types)
            ]

        results = Results()
        memrefs = [results, *map(to_memref, inputs)]
        getattr(self._library, f"_mlir_ciface_{name}")(*map(ctypes.byref, memrefs))
        return [
            from_memref(getattr(results, f"r{index}"), dtype)
            for index, (_, dtype) in enumerate(result_types)
        ]
