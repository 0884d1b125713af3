"""Walks the tuples, lists and dicts that a traced function takes and returns."""

from collections.abc import Callable
from typing import Any


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: map_leaves(function, item) for key, item in value.items()}
    if not isinstance(value, tuple | list):
        return function(value)
    items = [map_leaves(function, item) for item in value]
    # A named tuple is not built from one sequence.
    return getattr(value, "_make", type(value))(items)
