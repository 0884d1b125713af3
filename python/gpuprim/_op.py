"""Spells one primitive op. Outside a trace, it runs the op as well."""

import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np

from ._program import Program
from ._trace import Scalar, Trace, Value, current_trace
from ._types import TensorType, check_layout, check_primitive_type, dtype_name


def float_bits(value: float) -> str:
    """MLIR has no decimal spelling of infinity or NaN."""
    return f"0x{int(np.float32(float(value)).view(np.uint32)):08X}"


def check_int32(number: SupportsIndex) -> int:
    """MLIR would take a larger one's bits."""
    if not -(2**31) <= operator.index(number) < 2**31:
        raise ValueError(f"{number} does not fit int32")
    return operator.index(number)


def _convert_number(operand: Any, dtype: str) -> Any:
    if not isinstance(operand, int | float | np.generic):
        return operand
    if isinstance(operand, np.complexfloating | np.flexible):
        raise TypeError(f"expected a real number, not {type(operand).__name__}")
    number: Any = operand
    return Scalar(float(number) if dtype == "float32" else check_int32(number), dtype)


class Op:
    def __init__(self, mnemonic: str, out: Any) -> None:
        self.attributes: list[str] = []
        self._mnemonic = mnemonic
        self._clauses: list[str] = []
        self._trace = current_trace() or Trace(has_locations=False)
        self._out = out
        # First, so that a source that is the same memory is this argument too.
        self._old = None if out is None else self._trace.read(out)

    def read(self, operand: Any, number_dtype: str = "float32") -> Value:
        return self._trace.read(_convert_number(operand, number_dtype))

    def broadcastable(self, value: Value, rank: int) -> Value:
        """Gives `value` leading dims of 1, as NumPy would."""
        missing = max(rank - len(value.type.shape), 0)
        if missing == 0 and value.type.dtype != "bool":
            return value
        shape = (1,) * missing + value.type.shape
        indices = [f"d{dim}" for dim in range(missing, len(shape))]
        return self._trace.gather(value, shape, indices)

    def add_clause(self, name: str, value: Value) -> None:
        check_primitive_type(value.type.dtype)
        self._clauses.append(f" {name}({value})")

    def add_float(self, name: str, value: float) -> None:
        self.attributes.append(f"{name} = {float_bits(value)} : f32")

    def _result_type(
        self, default: TensorType, dtype: Any, layout: str | None
    ) -> TensorType:
        if self._old is None:
            name = default.dtype if dtype is None else dtype_name(dtype)
            return TensorType(
                default.shape, name, check_layout(layout) or default.layout
            )
        if dtype is not None or layout is not None:
            raise TypeError("`out` has a type and a layout, so give neither with it")
        if self._old.type.shape != default.shape:
            raise ValueError(
                f"`out` must have the shape {default.shape}, not {self._old.type.shape}"
            )
        return self._old.type

    def finish(
        self,
        sources: Sequence[Value],
        default: TensorType,
        dtype: Any,
        layout: str | None,
    ) -> Any:
        """The result is `default`, but for what `dtype`, `layout` or `out` says."""
        result = self._result_type(default, dtype, layout)
        for tensor in (*(source.type for source in sources), result):
            check_primitive_type(tensor.dtype)
        text = f"gpuprim.{self._mnemonic} {', '.join(s.name for s in sources)}"
        text += "".join(self._clauses)
        if self._old:
            text += f" into({self._old.name})"
        if self.attributes:
            text += f" {{{', '.join(self.attributes)}}}"
        types = ", ".join(str(source.type) for source in sources)
        value = self._trace.add_op(f"{text} : {types} -> {result}", result)

        returned = self._out
        if returned is None:
            returned = self._trace.add_tensor(value)
        else:
            self._trace.write(returned, value)
        if current_trace():
            return returned
        return Program(self._trace, returned).run((), ())


def like(source: Value) -> TensorType:
    """The row-major type with the shape and elements of `source`."""
    return source.type._replace(layout="")
