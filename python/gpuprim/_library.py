"""Loads gpuprim's libraries, calls them, and owns the handles that they return.

ctypes takes a bare `int` for a C `int`, so callers wrap sizes and addresses.
"""

import ctypes
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ._errors import Error
from ._structs import Sized

_SizedT = TypeVar("_SizedT", bound=Sized)

_OUT_OF_MEMORY = 6
_DEVICE_LOST = 8

# The Debian package of each library that ours link.
_PACKAGES = {
    "libMLIR": "libmlir-22",
    "libLLVM": "libllvm22",
    "libstdc++": "libstdc++6",
    "libz.": "zlib1g",
}


class DeviceLostError(Error):
    """The device must be opened again."""


def load(name: str) -> ctypes.CDLL:
    """Loads one of the package's libraries, or names the package that it needs."""
    try:
        return ctypes.CDLL(str(Path(__file__).with_name(f"lib{name}.so.0")))
    except OSError as error:
        advice = "".join(
            f". Install Debian's package {package}"
            for library, package in _PACKAGES.items()
            if library in str(error)
        )
        raise ImportError(f"gpuprim cannot load lib{name}: {error}{advice}") from None


def decode(text: bytes | None) -> str:
    return (text or b"").decode(errors="replace")


def encode(name: str) -> bytes:
    if "\0" in name:
        raise ValueError(f"{name!r} holds a null character")
    return name.encode()


runtime = load("gpuprim")
runtime.gpuprim_last_error.restype = ctypes.c_char_p
runtime.gpuprim_executable_get_function.restype = ctypes.c_void_p


def check(status: int) -> None:
    """Raises what the runtime says about its last call, if that failed."""
    if status != 0:
        kinds = {_OUT_OF_MEMORY: MemoryError, _DEVICE_LOST: DeviceLostError}
        raise kinds.get(status, Error)(decode(runtime.gpuprim_last_error()))


def query(function: Callable[..., int], kind: type[_SizedT], *inputs: Any) -> _SizedT:
    """Calls a function whose last parameter is a struct to fill."""
    struct = kind()
    check(function(*inputs, ctypes.byref(struct)))
    return struct


class Handle:
    """An object of the runtime, released with its last reference."""

    def __init__(self, kind: str, constructor: str, *inputs: Any) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        create = getattr(runtime, f"gpuprim_{kind}_{constructor}")
        check(create(*inputs, ctypes.byref(self._as_parameter_)))
        release = getattr(runtime, f"gpuprim_{kind}_release")
        # At exit, a daemon thread may still be using it.
        weakref.finalize(self, release, self._as_parameter_).atexit = False
