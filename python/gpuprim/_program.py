"""A finished trace: its MLIR, and where its arguments and results come from."""

import enum
import functools
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._compiler import Compilation, compile_source
from ._devices import Device, open_devices
from ._executable import Executable, Executables, load_bundle
from ._nested import Slot, map_leaves
from ._places import Place
from ._trace import Argument, Scalar, Tensor, Trace
from ._views import View, common_place, is_array, view_of

# Kernels take memory, so a program that sees ever new shapes must drop old ones.
CACHE_SIZE = 256

# What a traced function may return beside arrays. Other objects could hide a `Tensor`.
_CONSTANTS = (type(None), numbers.Number, np.bool_, str, bytes, enum.Enum)


def _compile(source: str, device: Device) -> Compilation:
    return compile_source(source.encode(), [device.info.target])


@functools.lru_cache(maxsize=CACHE_SIZE)
def _executables(source: str) -> Executables:
    def load(device: Device) -> Executable:
        bundle = load_bundle(_compile(source, device).bundle)
        return Executable(device, bundle, "traced")

    return Executables(load)


def _check_constant(leaf: Any) -> Any:
    if not isinstance(leaf, _CONSTANTS) and not is_array(leaf):
        raise TypeError(
            f"a fused function cannot return a {type(leaf).__name__}. It returns "
            "tensors, numbers and text, in tuples, lists, dicts and dataclasses"
        )
    return leaf


def _name(argument: Argument, is_written: bool) -> str:
    """The caller never sees the arguments' numbers."""
    shape, dtype, _ = argument.signature.type
    return f"the {dtype} {'`out`' if is_written else 'source'} of shape {shape}"


def _declare(argument: Argument, results: dict[Tensor, int]) -> str:
    attributes = f"gpuprim.alignment = {argument.signature.alignment}"
    if argument.tensor in results:
        if argument.signature.irregular:
            raise ValueError("the strides of `out` are negative, or interleave")
        attributes += f", gpuprim.tied = {results[argument.tensor]}"
    return f"{argument.value.name}: {argument.value.type} {{{attributes}}}"


def _print_function(trace: Trace, results: dict[Tensor, int]) -> str:
    values = [trace.read(tensor) for tensor in results]
    declared = {argument.tensor: argument.signature for argument in trace.arguments}
    types = [
        f"{value.type} {{gpuprim.alignment = {declared[tensor].alignment}}}"
        if tensor in declared
        else str(value.type)
        for tensor, value in zip(results, values, strict=True)
    ]
    arguments = ", ".join(_declare(argument, results) for argument in trace.arguments)
    returned = ", ".join(value.name for value in values)
    if values:
        returned += " : " + ", ".join(str(value.type) for value in values)
    header = f"func.func @traced({arguments}) -> ({', '.join(types)}) {{"
    return "\n  ".join([header, *trace.body, f"return {returned}"]) + "\n}\n"


class Program:
    def __init__(self, trace: Trace, returned: Any) -> None:
        inputs = {a.tensor: index for index, a in enumerate(trace.arguments)}
        written = (tensor for tensor in inputs if tensor in trace.written)
        results = {tensor: index for index, tensor in enumerate(written)}

        # Results follow the arguments.
        def to_slot(leaf: Any) -> Any:
            if not isinstance(leaf, Tensor):
                return _check_constant(leaf)
            if leaf in inputs:
                return Slot(inputs[leaf])
            return Slot(len(inputs) + results.setdefault(leaf, len(results)))

        self._returned = map_leaves(to_slot, returned)
        self._source = _print_function(trace, results)
        self._names = [_name(a, a.tensor in trace.written) for a in trace.arguments]
        # Parameters come first.
        self._captured = [a for a in trace.arguments if a.source is not None]
        self._scalars: dict[tuple[Place, int, int], View] = {}

    def _view_captured(self) -> dict[int, View]:
        views = {}
        for index, argument in enumerate(self._captured):
            if not isinstance(argument.source, Scalar):
                views[index] = view_of(argument.source)
                if views[index].signature != argument.signature:
                    raise ValueError(
                        "an array that the function captured has changed its shape "
                        "or moved; pass it as an argument"
                    )
        return views

    def _view_scalar(self, index: int, place: Place) -> View:
        # Only the stream that fills it is sure to see it filled.
        key = (place, place.stream() if place.device else 0, index)
        if key not in self._scalars:
            value, dtype = self._captured[index].source
            array = place.empty((), dtype)
            array[...] = value
            self._scalars[key] = view_of(array)
        return self._scalars[key]

    def explain(self, views: Sequence[View]) -> str:
        place = common_place([*views, *self._view_captured().values()])
        with open_devices.use(place.device) as device:
            return _compile(self._source, device).explanation

    def run(self, arrays: Sequence[Any], views: Sequence[View]) -> Any:
        """Takes the parameters, and returns what the traced function returned."""
        captured = self._view_captured()
        place = common_place([*views, *captured.values()])
        arrays = [*arrays, *(argument.source for argument in self._captured)]
        views = list(views) + [
            captured.get(index) or self._view_scalar(index, place)
            for index in range(len(self._captured))
        ]
        with open_devices.use(place.device) as device:
            executable = _executables(self._source).get(device)
            slots = arrays + executable.run(arrays, views, place, self._names)
        return map_leaves(
            lambda leaf: slots[leaf] if isinstance(leaf, Slot) else leaf, self._returned
        )
