"""Runs one function of a bundle on one device."""

import ctypes
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _structs
from ._devices import Device
from ._library import Handle, check, decode, encode, query, runtime
from ._packed import Packed
from ._places import Place
from ._results import ResultSize, allocate
from ._types import TensorType, from_mlir
from ._views import View


class Declaration(NamedTuple):
    """An argument or a result. A size below 0 is known only at run time."""

    type: TensorType
    tied_to: int | None
    has_gaps: bool


class Plan(NamedTuple):
    results: list[ResultSize]
    workspace_size: int


def load_bundle(data: bytes) -> Handle:
    return Handle("bundle", "load", data, ctypes.c_size_t(len(data)))


def _declarations(
    get: Callable[..., int], function: object, count: int
) -> list[Declaration]:
    found = []
    for index in range(count):
        info = query(get, _structs.TensorType, function, ctypes.c_size_t(index))
        layout = decode(info.layout).removeprefix("#gpuprim.layout<").removesuffix(">")
        dtype = from_mlir(decode(info.element_type))
        declared = TensorType(tuple(info.dims[: info.rank]), dtype, layout)
        tied_to = info.tied_to if info.tied_to >= 0 else None
        found.append(Declaration(declared, tied_to, info.has_gaps))
    return found


def read_signature(function: object) -> tuple[list[Declaration], list[Declaration]]:
    """Returns the arguments and the results of a gpuprim_function."""
    info = query(runtime.gpuprim_function_get_info, _structs.FunctionInfo, function)
    get_argument = runtime.gpuprim_function_get_argument
    get_result = runtime.gpuprim_function_get_result
    return (
        _declarations(get_argument, function, info.argument_count),
        _declarations(get_result, function, info.result_count),
    )


def _array(kind: Any, items: Sequence[Any]) -> Any:
    return (kind * len(items))(*items)


def _shapes(views: Sequence[View]) -> Any:
    shapes = [_structs.Shape(len(view.signature.type.shape)) for view in views]
    for shape, view in zip(shapes, views, strict=True):
        shape.dims = _array(ctypes.c_int64, view.signature.type.shape)
        if view.strides is not None:
            shape.strides = _array(ctypes.c_int64, view.strides)
    return _array(_structs.Shape, shapes)


def _prepare_to_write(array: Any, view: View) -> None:
    if not view.writable:
        raise ValueError(
            "the array to be written is read-only, is not in native byte order, or "
            "has strides that are not whole elements"
        )
    view.place.mark_written(array.data if isinstance(array, Packed) else array)


class Executable(Handle):
    def __init__(self, device: Device, bundle: Handle, name: str) -> None:
        super().__init__("executable", "load", device, bundle, encode(name))
        self.arguments, self._results = read_signature(self._get_function())
        is_dynamic = any("?" in str(argument.type) for argument in self.arguments)
        self._static_plan = None if is_dynamic else self._plan(())

    def _get_function(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(runtime.gpuprim_executable_get_function(self))

    def _plan(self, shapes: Any) -> Plan:
        count = ctypes.c_size_t(len(shapes))
        plan = Handle("plan", "create", self._get_function(), shapes or None, count)
        results = []
        for index, (declared, _, has_gaps) in enumerate(self._results):
            get = runtime.gpuprim_plan_get_result
            size = query(get, _structs.TensorSize, plan, ctypes.c_size_t(index))
            actual = declared._replace(shape=tuple(size.dims[: size.rank]))
            physical = tuple(size.physical_dims[: size.physical_rank])
            results.append(ResultSize(actual, physical, size.bytes, has_gaps))
        info = query(runtime.gpuprim_plan_get_info, _structs.PlanInfo, plan)
        return Plan(results, info.workspace_bytes)

    def run(
        self,
        arrays: Sequence[Any],
        views: Sequence[View],
        place: Place,
        names: Sequence[str] = (),
    ) -> list[Any]:
        """Returns the results. One that is tied is its argument's array.

        `names` are what an error calls the arguments.
        """
        shapes = None if self._static_plan else _shapes(views)
        plan = self._static_plan or self._plan(shapes)
        outputs, buffers = [], []
        for declaration, size in zip(self._results, plan.results, strict=True):
            if declaration.tied_to is None:
                output, address = allocate(size, place)
                buffers.append((address, size.size))
            else:
                output = arrays[declaration.tied_to]
                _prepare_to_write(output, views[declaration.tied_to])
                buffers.append((0, 0))
            outputs.append(output)
        call = _structs.Call(
            argument_count=len(views),
            arguments=_array(_structs.Buffer, [(v.address, v.size) for v in views]),
            result_count=len(buffers),
            results=_array(_structs.Buffer, buffers),
            shapes=shapes,
        )
        if place.device is None:
            check(runtime.gpuprim_run(self, ctypes.byref(call)), names)
            return outputs
        if plan.workspace_size:
            # torch lends freed memory only to later work on the same stream.
            workspace = place.empty((plan.workspace_size,), "uint8")
            call.workspace = (place.read(workspace).address, plan.workspace_size)
        queue = ctypes.byref(_structs.Queue(handle=place.stream()))
        check(runtime.gpuprim_enqueue(self, ctypes.byref(call), queue), names)
        return outputs


class Executables:
    """One function on each device, loaded at first use and dropped with the device."""

    def __init__(self, load: Callable[[Device], Executable]) -> None:
        self._load = load
        self._lock = threading.RLock()
        self._loaded = weakref.WeakKeyDictionary[Device, Executable]()

    def get(self, device: Device) -> Executable:
        # A warm call takes no lock: Python 3.14 can leave one held if interrupted.
        if device not in self._loaded:
            with self._lock:
                if device not in self._loaded:
                    self._loaded[device] = self._load(device)
        return self._loaded[device]
