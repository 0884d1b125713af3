"""Keeps other threads out of the libraries while the process forks or exits.

A child would inherit locks that no thread of its own releases, and an exit would
destroy the drivers under a daemon thread.
"""

import atexit
import contextlib
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any

_registry_lock = threading.RLock()
_thread_locks: weakref.WeakSet[threading.RLock] = weakref.WeakSet()
_held = contextlib.ExitStack()


class _ThisThread(threading.local):
    def __init__(self) -> None:
        self.lock = threading.RLock()
        with _registry_lock:
            _thread_locks.add(self.lock)


_this_thread = _ThisThread()


def call_through_gate(function: Callable[..., Any], *arguments: Any) -> Any:
    with _this_thread.lock:
        return function(*arguments)


def _close() -> None:
    """Waits for the calls in progress. Then only this thread can make more."""
    _held.enter_context(_registry_lock)
    for lock in list(_thread_locks):
        _held.enter_context(lock)


def _open() -> None:
    _held.pop_all().close()


class _CloseAtExit:
    """Other handlers may wait for threads, so it acts when `atexit` drops them all."""

    is_exiting = False

    def __call__(self) -> None:
        self.is_exiting = True

    def __del__(self) -> None:
        if self.is_exiting:
            _close()


os.register_at_fork(before=_close, after_in_parent=_open, after_in_child=_open)
atexit.register(_CloseAtExit())
