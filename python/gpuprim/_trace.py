"""Records ops as the body of an MLIR function."""

import contextvars
import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from ._types import Shape, TensorType, to_mlir
from ._views import Distinct, Signature, span


class Value(NamedTuple):
    name: str
    type: TensorType

    def __str__(self) -> str:
        return f"{self.name} : {self.type}"


class Tensor:
    """Stands for an array while `fuse` traces a function. It holds no values.

    Only gpuprim creates them.
    """

    def __init__(self, shape: Shape, dtype: str) -> None:
        self.shape = shape
        self.dtype = dtype

    def __repr__(self) -> str:
        return f"Tensor(shape={self.shape}, dtype={self.dtype!r})"

    def __array__(self, *arguments: object, **options: object) -> NoReturn:
        raise TypeError("a traced tensor has no values; only gpuprim's ops take it")

    # Python's own == would give False, which ops take as the number 0.
    __bool__ = __eq__ = __array__
    __hash__ = object.__hash__


class Scalar(NamedTuple):
    """A number that is passed as data, so that a new value needs no new kernel."""

    value: float
    dtype: str


class Argument(NamedTuple):
    value: Value
    signature: Signature
    tensor: Tensor
    # A `Scalar`, an array that the function captured, or None for a parameter.
    source: Any


_current: contextvars.ContextVar["Trace | None"] = contextvars.ContextVar(
    "trace", default=None
)


def current_trace() -> "Trace | None":
    return _current.get()


def _caller_location() -> str:
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    if frame is None:
        return ""
    path = frame.f_code.co_filename.encode(errors="replace")
    escaped = "".join(f"\\{byte:02X}" for byte in path)
    return f' loc("{escaped}":{frame.f_lineno}:1)'


class Trace:
    def __init__(self, *, has_locations: bool) -> None:
        self.arguments: list[Argument] = []
        self.body: list[str] = []
        self.written: set[Tensor] = set()
        self._has_locations = has_locations
        self._values: dict[Tensor, Value] = {}
        self._captured = Distinct()
        self._captured_tensors: list[Tensor] = []

    def record(self, function: Callable[[], Any]) -> Any:
        # In a context of its own, no KeyboardInterrupt can leave the trace current.
        context = contextvars.copy_context()
        context.run(_current.set, self)
        return context.run(function)

    def add_argument(self, signature: Signature, source: Any = None) -> Tensor:
        name, logical = f"%arg{len(self.arguments)}", signature.type
        if signature.irregular is None:
            value = stored = Value(name, logical)
        else:
            before, count = span(logical.shape, signature.irregular)
            stored = Value(name, TensorType((count,), logical.dtype))
            terms = (f"d{dim} * {step}" for dim, step in enumerate(signature.irregular))
            offset = " + ".join([*terms, str(before)])
            value = self.gather(stored, logical.shape, [offset])
        tensor = self.add_tensor(value)
        self.arguments.append(Argument(stored, signature, tensor, source))
        return tensor

    def add_tensor(self, value: Value) -> Tensor:
        tensor = Tensor(value.type.shape, value.type.dtype)
        self._values[tensor] = value
        return tensor

    def _tensor_of(self, operand: Any) -> Tensor:
        if isinstance(operand, Tensor):
            if operand not in self._values:
                raise ValueError("a traced tensor has left the call that made it")
            return operand
        if isinstance(operand, Scalar):
            signature = Signature(TensorType((), operand.dtype), alignment=4)
            return self.add_argument(signature, operand)
        number = self._captured.add(operand)
        if number == len(self._captured_tensors):
            signature = self._captured.views[number].signature
            self._captured_tensors.append(self.add_argument(signature, operand))
        return self._captured_tensors[number]

    def read(self, operand: Any) -> Value:
        """Returns what `operand` holds by now. An array becomes an argument."""
        return self._values[self._tensor_of(operand)]

    def write(self, operand: Any, value: Value) -> None:
        tensor = self._tensor_of(operand)
        self._values[tensor] = value
        self.written.add(tensor)

    def add_op(self, text: str, result: TensorType) -> Value:
        name = f"%{len(self.body)}"
        location = _caller_location() if self._has_locations else ""
        self.body.append(f"{name} = {text}{location}")
        return Value(name, result)

    def gather(self, source: Value, shape: Shape, indices: Sequence[str]) -> Value:
        """Reads `source` at `indices`, which are affine in the result's d0, d1...

        A bool becomes an int8, which is what the primitives have for it.
        """
        dtype = source.type.dtype
        element = to_mlir(dtype).removeprefix("u")
        body = f"gpuprim.yield %x : {element}"
        if dtype == "bool":
            dtype, body = "int8", "%y = arith.extui %x : i1 to i8 gpuprim.yield %y : i8"
        result = TensorType(shape, dtype)
        empty = self.add_op(f"tensor.empty() : {result}", result)
        dims = ", ".join(f"d{dim}" for dim in range(len(shape)))
        return self.add_op(
            f"gpuprim.fused ins({source}) outs({empty}) "
            f"maps [affine_map<({dims}) -> ({', '.join(indices)})>] "
            f"{{ ^bb0(%x: {element}): {body} }} -> {result}",
            result,
        )
