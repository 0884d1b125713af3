"""Lists devices, and keeps open the ones that calls run on."""

import ctypes
import functools
import importlib.metadata
import os
import threading
from typing import NamedTuple

from . import _structs
from ._errors import Error
from ._library import Handle, decode, encode, query, runtime

_BUILD_QUICKLY = 1


class DeviceInfo(NamedTuple):
    name: str
    description: str
    target: str
    is_gpu: bool


def _describe(info: _structs.DeviceInfo) -> DeviceInfo:
    texts = map(decode, (info.name, info.description, info.target))
    name, description, target = texts
    return DeviceInfo(name, description, target, info.is_gpu)


@functools.cache
def _find_cpu_runtime() -> None:
    """pip puts Intel's runtime where no loader looks."""
    for package in importlib.metadata.distributions(name="intel-opencl-rt"):
        for file in package.files or ():
            if file.name == "libintelocl.so":
                path = os.path.abspath(file.locate())
                os.environ.setdefault("GPUPRIM_OPENCL_CPU_RUNTIME", path)


def _discover() -> tuple[list[DeviceInfo], str]:
    _find_cpu_runtime()
    found = Handle("device_list", "create")
    summary = query(
        runtime.gpuprim_device_list_get_info, _structs.DeviceListInfo, found
    )
    get = runtime.gpuprim_device_list_get_device
    infos = [
        _describe(query(get, _structs.DeviceInfo, found, ctypes.c_size_t(index)))
        for index in range(summary.device_count)
    ]
    return infos, decode(summary.notes)


def devices() -> list[DeviceInfo]:
    """Returns the devices that can run kernels, GPUs first."""
    return _discover()[0]


def require_devices() -> list[DeviceInfo]:
    infos, notes = _discover()
    if not infos:
        raise Error(
            "there is no device. For the CPU, pip install intel-opencl-rt, which is "
            "gpuprim's extra [cpu]. For an Intel GPU, install Debian's packages "
            f"libze1 and intel-opencl-icd. The search found:\n{notes}"
        )
    return infos


class Device(Handle):
    def __init__(self, name: str | None, optimize: bool) -> None:
        _find_cpu_runtime()
        name = name or require_devices()[0].name
        flags = 0 if optimize else _BUILD_QUICKLY
        super().__init__("device", "open", encode(name), flags)
        info = query(runtime.gpuprim_device_get_info, _structs.DeviceInfo, self)
        self.info = _describe(info)


class _OpenDevices:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._host: tuple[str | None, bool] = (None, False)
        self._open: dict[tuple[str | None, bool], Device] = {}

    def _get(self, choice: tuple[str | None, bool]) -> Device:
        with self._lock:
            if choice not in self._open:
                self._open[choice] = Device(*choice)
            return self._open[choice]

    def get(self, name: str | None) -> Device:
        """Without a name, returns the device for host memory."""
        return self._get((name, True) if name else self._host)

    def choose(self, name: str | None, optimize: bool) -> None:
        self._get((name, optimize))
        self._host = (name, optimize)

    def forget(self, lost: Device) -> None:
        with self._lock:
            self._open = {
                choice: device
                for choice, device in self._open.items()
                if device is not lost
            }


open_devices = _OpenDevices()


def set_device(name: str | None = None, *, optimize: bool = False) -> None:
    """Chooses the device that runs calls on host memory, for every thread.

    `name` is one from `devices()`, or a back end such as "opencl". None means the
    first. With `optimize`, the CPU device builds faster kernels, more slowly. A
    GPU always optimizes.
    """
    open_devices.choose(name, optimize)
