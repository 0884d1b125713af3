# RUN: %python %s
"""Long chains of ops that launch nothing take linear time, and a thread's stack."""

import resource
from itertools import pairwise

import capped

LENGTH = 20_000


def link(op):
    """Ops from %v0 to %last, each on the one before."""
    names = [f"%v{number}" for number in range(LENGTH)] + ["%last"]
    return "\n".join(f"{new} = {op.format(old)}" for old, new in pairwise(names))


def between_kernels(op):
    return f"""
      !t = tensor<4xf32>
      func.func @f(%x: !t) -> !t {{
        %v0 = arith.addf %x, %x : !t
        {link(op)}
        %r = arith.mulf %last, %x : !t
        return %r : !t
      }}"""


FROM_A_MEMREF = f"""
  !t = tensor<4xf32>
  func.func @f(%m: memref<4xf32>) -> !t {{
    %v0 = bufferization.to_tensor %m writable : memref<4xf32> to !t
    {link("tensor.cast {} : !t to !t")}
    %r = arith.mulf %last, %v0 : !t
    return %r : !t
  }}"""


def expect(wanted, text, *command):
    ran = capped.run(*command, text=text)
    assert ran.returncode == 0 and wanted in ran.stdout, (ran.returncode, ran.stderr)


resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))
expect(
    "gpu.launch_func",
    FROM_A_MEMREF,
    "gpuprim-opt",
    "--mlir-disable-threading",
    "--gpuprim-pipeline=target=xe2",
)
bitcasts = between_kernels("gpuprim.bitcast {} : !t -> !t")
expect("launches: 1", bitcasts, "gpuprim-compile", "-", "--target=xe2", "--explain")
