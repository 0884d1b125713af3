"""Walks the containers that a traced function takes and returns."""

import copy
import dataclasses
from collections.abc import Callable
from typing import Any

from ._views import is_array


class Slot(int):
    """Stands for an array in a container, by its position among a call's arrays."""


def is_record(value: object) -> bool:
    """Whether it is an instance of a dataclass, and not an array itself."""
    return dataclasses.is_dataclass(type(value)) and not is_array(value)


def read_record(record: Any) -> dict[str, Any]:
    """Also returns the attributes that are not fields."""
    names = [field.name for field in dataclasses.fields(record)]
    fields = {name: getattr(record, name) for name in names if hasattr(record, name)}
    return fields | getattr(record, "__dict__", {})


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """Returns containers of the same types, with the function of each leaf."""
    if isinstance(value, tuple | list):
        items = [map_leaves(function, item) for item in value]
        # A named tuple is not built from one sequence.
        return getattr(value, "_make", type(value))(items)
    if isinstance(value, dict):
        table = copy.copy(value)
        for key, item in value.items():
            table[key] = map_leaves(function, item)
        return table
    if is_record(value):
        record = copy.copy(value)
        for name, item in read_record(value).items():
            # It may be frozen.
            object.__setattr__(record, name, map_leaves(function, item))
        return record
    return function(value)
