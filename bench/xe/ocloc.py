"""Builds SPIR-V with Intel's compiler, and takes the binary apart."""

import re
from dataclasses import dataclass
from pathlib import Path

from .. import programs
from . import assembly
from .devices import Device


@dataclass(frozen=True)
class MachineCode:
    simd: int
    slm_bytes: int
    #: Spills and private memory, for each thread.
    scratch_bytes: int
    instructions: list[assembly.Instruction]


def build(spirv: Path, device: Device) -> MachineCode:
    """`spirv` is named as by `--dump-kernels`. Other files are left beside it."""
    kernel = spirv.suffixes[-2].removeprefix(".")
    binary, text, notes = (spirv.with_name(kernel + end) for end in ("", ".t", ".y"))
    programs.run(
        *["ocloc", "compile", "-q", "-spirv_input", "-file", str(spirv)],
        *["-device", device.name, "--format", "zebin", "-output_no_suffix"],
        *["-out_dir", str(spirv.parent), "-output", kernel],
        # As the runtime does.
        *["-options", "-cl-fp32-correctly-rounded-divide-sqrt"],
    )
    programs.run(
        "llvm-objcopy-22",
        f"--dump-section=.text.{kernel}={text}",
        f"--dump-section=.ze_info={notes}",
        binary,
    )
    info = notes.read_text()

    def total(field: str) -> int:
        return sum(map(int, re.findall(field + r":\s+(\d+)", info)))

    return MachineCode(
        simd=total("simd_size"),
        slm_bytes=total("slm_size"),
        scratch_bytes=total(r"usage:\s+\w+_space\s+size"),
        instructions=assembly.parse(
            programs.run("iga64", "-d", f"-p={device.platform}", text)
        ),
    )
