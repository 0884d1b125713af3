"""A small compiler: gpuprim as its guest, and upstream's CPU lowering for the rest."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import torch

PASSES_AFTER_GPUPRIM = [
    # LLVM takes minutes over a call with hundreds of memrefs.
    "--symbol-privatize=exclude=main",
    "--inline",
    "--one-shot-bufferize=bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map",
    "--buffer-deallocation-pipeline",
    # Only now, as deallocation cannot see through upstream's launches.
    "--gpuprim-lower-launches",
    "--convert-bufferization-to-memref",
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    # libm has neither.
    "--math-expand-ops=ops=rsqrt,fpowi",
    "--convert-math-to-libm",
    "--gpu-to-llvm",
    "--reconcile-unrealized-casts",
]

ELEMENT_TYPES = {torch.float32: "f32", torch.int64: "i64"}


@dataclass
class Tools:
    """`prefix` is gpuprim's build or install folder, and `llvm` is LLVM's."""

    prefix: Path
    llvm: Path

    def opt(self, text: str, *passes: str) -> str:
        command = [str(self.prefix / "bin/gpuprim-opt"), *passes]
        return subprocess.run(
            command, input=text, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def run(self, program: Path, source: Path, result: Path) -> int:
        """Returns the number of launches that the device was given."""
        libraries = [
            self.prefix / "lib/libgpuprim_mgpu.so",
            self.llvm / "lib/libmlir_c_runner_utils.so",
        ]
        command = [str(self.llvm / "bin/mlir-runner"), str(program), "-O1"]
        command += [
            "--entry-point-result=void",
            *(f"--shared-libs={each}" for each in libraries),
        ]
        with source.open("rb") as stdin, result.open("wb") as stdout:
            done = subprocess.run(
                command,
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.PIPE,
                text=True,
                env=os.environ | {"GPUPRIM_STATISTICS": "1"},
                check=False,
            )
        launches = re.search(r"launches=(\d+)", done.stderr)
        if done.returncode != 0 or not launches:
            raise RuntimeError(
                f"mlir-runner ended with {done.returncode}:\n{done.stderr}"
            )
        return int(launches[1])


def describe(tensor: torch.Tensor) -> str:
    return "x".join([*map(str, tensor.shape), ELEMENT_TYPES[tensor.dtype]])


def transfer(call: str, name: str, tensor: torch.Tensor) -> str:
    """Calls the C library's `read` or `write` on a whole memref."""
    return f"""
    %{name}_address = memref.extract_aligned_pointer_as_index %{name}_buffer
        : memref<{describe(tensor)}> -> index
    %{name}_size = arith.constant {tensor.nbytes} : index
    %{name}_done = func.call @{call}(%{call}_file, %{name}_address, %{name}_size)
        : (i32, index, index) -> index
    %{name}_whole = arith.cmpi eq, %{name}_done, %{name}_size : index
    cf.assert %{name}_whole, "{call} failed"
    """


def make_main(arguments: list[torch.Tensor], result: torch.Tensor) -> str:
    """Reads the arguments of @forward from stdin, and writes its result to stdout."""
    reads = "".join(
        f"""
    %x{i}_buffer = memref.alloc() : memref<{describe(tensor)}>
    {transfer("read", f"x{i}", tensor)}
    %x{i} = bufferization.to_tensor %x{i}_buffer restrict
        : memref<{describe(tensor)}> to tensor<{describe(tensor)}>"""
        for i, tensor in enumerate(arguments)
    )
    names = ", ".join(f"%x{i}" for i in range(len(arguments)))
    types = ", ".join(f"tensor<{describe(tensor)}>" for tensor in arguments)
    shape = describe(result)
    return f"""
  func.func private @read(i32, index, index) -> index
  func.func private @write(i32, index, index) -> index
  func.func @main() {{
    %read_file = arith.constant 0 : i32
    %write_file = arith.constant 1 : i32{reads}
    %y = func.call @forward({names}) : ({types}) -> tensor<{shape}>
    %y_buffer = bufferization.to_buffer %y read_only
        : tensor<{shape}> to memref<{shape}>
    {transfer("write", "y", result)}
    return
  }}
"""


def run(
    tools: Tools,
    module: str,
    pipeline: str,
    arguments: list[torch.Tensor],
    like: torch.Tensor,
    folder: Path,
) -> tuple[torch.Tensor, int]:
    """Returns the result of @forward, of the type of `like`, and the launches made."""
    with_main = module.replace("module {", "module {" + make_main(arguments, like), 1)
    program, source, result = (
        folder / name for name in ("llvm.mlir", "in.bin", "out.bin")
    )
    program.write_text(
        tools.opt(with_main, f"{pipeline} keep-launches", *PASSES_AFTER_GPUPRIM)
    )
    with source.open("wb") as file:
        for argument in arguments:
            argument.numpy().tofile(file)
    launches = tools.run(program, source, result)
    values = torch.frombuffer(bytearray(result.read_bytes()), dtype=like.dtype)
    return values.reshape(like.shape), launches
