"""Checks a compiled function against torch, and times both."""

import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch._inductor import metrics

from ..inductor import OPTIONS
from ..timing import time_function
from .builder import Tensor

Formula = Callable[..., list[torch.Tensor]]

DTYPES = {"f32": torch.float32, "f16": torch.float16, "i8": torch.int8}


def make_inputs(arguments: list[Tensor]) -> list[torch.Tensor]:
    torch.manual_seed(0)
    return [
        (8 * torch.randn(each.shape, device="cuda")).to(DTYPES[each.element])
        for each in arguments
    ]


def time_bundle(
    runner: Path, bundle: Path, inputs: list[torch.Tensor], formula: Formula
) -> float:
    """Returns microseconds a call, if the results equal eager torch's exactly."""
    expected = formula(*inputs)
    with tempfile.TemporaryDirectory() as folder:
        command = [str(runner), str(bundle), "--device=cuda", "--benchmark"]
        for number, tensor in enumerate(inputs):
            np.save(f"{folder}/in{number}.npy", tensor.cpu().numpy())
            command.append(f"--input={folder}/in{number}.npy")
        outputs = [f"{folder}/out{number}.npy" for number in range(len(expected))]
        command += [f"--output={path}" for path in outputs]
        report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
        for path, wanted in zip(outputs, expected, strict=True):
            found = torch.from_numpy(np.load(path)).cuda()
            torch.testing.assert_close(found, wanted, rtol=0, atol=0)
    return float(re.findall(r"([\d.]+) us a call", report.stdout)[0])


def time_inductor(inputs: list[torch.Tensor], formula: Formula) -> tuple[float, int]:
    """Returns microseconds a call, and the number of kernels."""
    torch.compiler.reset()
    metrics.reset()
    compiled = torch.compile(formula, fullgraph=True, dynamic=False, options=OPTIONS)
    moved = sum(tensor.nbytes for tensor in [*inputs, *compiled(*inputs)])
    microseconds = time_function(lambda each: compiled(*each), inputs, moved)
    return microseconds, metrics.generated_kernel_count
