"""Compiles MLIR. LLVM is loaded only then, so bundles run without it."""

import ctypes
import functools
from collections.abc import Sequence
from typing import NamedTuple

from . import _structs
from ._errors import CompileError
from ._library import OUT_OF_MEMORY, Library, decode, encode


class Compilation(NamedTuple):
    bundle: bytes
    explanation: str


@functools.cache
def _library() -> Library:
    return Library("gpuprim_compiler", gpuprim_compiler_last_error=ctypes.c_char_p)


def compile_source(source: bytes, targets: Sequence[str]) -> Compilation:
    library = _library()
    names = (ctypes.c_char_p * len(targets))(*map(encode, targets))
    options = _structs.CompileOptions(target_count=len(targets), targets=names)
    result = _structs.Compilation()
    # One that was kept would need a lock, and would hold every type it ever saw.
    compiler = ctypes.c_void_p()
    try:
        if library.gpuprim_compiler_create(ctypes.byref(compiler)) != 0:
            raise MemoryError("gpuprim cannot create a compiler")
        size = ctypes.c_size_t(len(source))
        if status := library.gpuprim_compile(
            compiler, source, size, ctypes.byref(options), ctypes.byref(result)
        ):
            kind = MemoryError if status == OUT_OF_MEMORY else CompileError
            raise kind(decode(library.gpuprim_compiler_last_error(compiler)).rstrip())
        bundle = ctypes.string_at(result.bundle, result.bundle_bytes)
        return Compilation(bundle, decode(result.explanation))
    finally:
        library.gpuprim_compiler_release(compiler)
