"""Traces a function of primitives once for each signature of its arguments."""

import functools
import numbers
from collections.abc import Callable, Hashable
from typing import Any, ParamSpec, TypeVar, cast

from ._nested import Slot, is_record, map_leaves, read_record
from ._program import CACHE_SIZE, Program
from ._trace import Trace, current_trace
from ._views import Distinct, is_array

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def _freeze(value: Any) -> Hashable:
    """Values that compare equal, such as 1 and True or 0.0 and -0.0, stay apart."""
    if isinstance(value, dict):
        return (type(value), *map(_freeze, value.items()))
    if isinstance(value, tuple | list):
        return (type(value), *map(_freeze, value))
    if is_record(value):
        return (type(value), *map(_freeze, read_record(value).items()))
    if not isinstance(value, Hashable):
        raise TypeError(
            f"an argument of type {type(value).__name__} is neither an array nor "
            "hashable"
        )
    return type(value), repr(value) if isinstance(value, numbers.Real) else value


class _Specialization:
    """A call without its arrays. Equal ones give the same trace."""

    def __init__(self, inputs: Any, arrays: Distinct) -> None:
        self._inputs = map_leaves(
            lambda leaf: Slot(arrays.add(leaf)) if is_array(leaf) else leaf,
            inputs,
        )
        self._signatures = tuple(view.signature for view in arrays.views)
        self._key = (_freeze(self._inputs), self._signatures)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Specialization) and self._key == other._key

    def trace(self, function: Callable[..., Any]) -> Program:
        trace = Trace(has_locations=True)
        tensors = [trace.add_argument(signature) for signature in self._signatures]
        positional, named = map_leaves(
            lambda leaf: tensors[leaf] if isinstance(leaf, Slot) else leaf,
            self._inputs,
        )
        return Program(trace, trace.record(lambda: function(*positional, **named)))


def fuse(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Makes a function of gpuprim's ops run as one program, in the fewest kernels.

    The function runs once for each signature, with a `Tensor` in place of each
    array. A signature holds the arrays' types, shapes and strides, and the values
    of all other arguments.
    """

    @functools.lru_cache(maxsize=CACHE_SIZE)
    def get_program(specialization: _Specialization) -> Program:
        return specialization.trace(function)

    @functools.wraps(function)
    def fused(*positional: _Parameters.args, **named: _Parameters.kwargs) -> _Result:
        if current_trace():
            return function(*positional, **named)
        inputs = Distinct()
        program = get_program(_Specialization((positional, named), inputs))
        return cast(_Result, program.run(inputs.arrays, inputs.views))

    return fused


def explain(function: Callable[..., Any], /, *positional: Any, **named: Any) -> str:
    """Describes the kernels that this call would launch under `fuse`. Runs none."""
    inputs = Distinct()
    program = _Specialization((positional, named), inputs).trace(function)
    return program.explain(inputs.views)
