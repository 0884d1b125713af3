"""Compiled MLIR, whose functions are called with arrays."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from . import _structs
from ._compiler import compile_source
from ._devices import Device, open_devices, require_devices
from ._executable import Executable, load_bundle
from ._library import Handle, decode, query, runtime
from ._matching import check_argument
from ._trace import current_trace
from ._views import common_place, view_of


class Function:
    """A function of a `Bundle`."""

    def __init__(self, bundle: Handle, name: str) -> None:
        self.name = name
        self._bundle = bundle
        self._executables: dict[Device, Executable] = {}

    def __call__(self, *arrays: Any) -> Any:
        """Takes an array for each argument. Returns a result, or a tuple of them.

        A result that is tied to an argument is that argument's array.
        """
        if current_trace():
            raise TypeError(f"@{self.name} is compiled, so `fuse` cannot trace it")
        views = [view_of(array) for array in arrays]
        place = common_place(views)
        device = open_devices.get(place.device)
        if device not in self._executables:
            self._executables[device] = Executable(device, self._bundle, self.name)
        executable = self._executables[device]
        if len(views) != len(executable.arguments):
            raise TypeError(
                f"@{self.name} takes {len(executable.arguments)} arguments, "
                f"not {len(views)}"
            )
        for index, view in enumerate(views):
            declared = executable.arguments[index].type
            check_argument(index, declared, view, device.info.target)
        results = executable.run(arrays, views, place)
        return results[0] if len(results) == 1 else tuple(results)


class Bundle(Mapping[str, Function]):
    """The functions in `data`, by name. A bundle is code, and must be trusted.

    `data` is the contents of a .gpb file. `explanation` says what the compiler
    did, if the bundle came from `compile`.
    """

    def __init__(self, data: bytes) -> None:
        self.data = bytes(memoryview(data))
        self.explanation = ""
        handle = load_bundle(self.data)
        info = query(runtime.gpuprim_bundle_get_info, _structs.BundleInfo, handle)
        names = map(decode, info.functions[: info.function_count])
        self._functions = {name: Function(handle, name) for name in names}

    def __getitem__(self, name: str) -> Function:
        if name not in self._functions:
            raise KeyError(f"the bundle has {', '.join(self)}, and no {name}")
        return self._functions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __len__(self) -> int:
        return len(self._functions)


def compile(source: str | bytes, *, targets: Sequence[str] | str = ()) -> Bundle:
    """Compiles MLIR text or bytecode, by default for every device that is here."""
    if isinstance(targets, str):
        targets = [targets]
    targets = targets or sorted({device.target for device in require_devices()})
    data = source.encode() if isinstance(source, str) else bytes(memoryview(source))
    compilation = compile_source(data, targets)
    bundle = Bundle(compilation.bundle)
    bundle.explanation = compilation.explanation
    return bundle
