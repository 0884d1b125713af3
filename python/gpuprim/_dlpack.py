"""Reads the address, shape and strides in a DLPack capsule."""

import ctypes

from ._types import Shape, dense_strides


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_size_t),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint32),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


# A prototype of our own, since other packages configure the shared one.
_get_tensor = ctypes.PYFUNCTYPE(
    ctypes.POINTER(_DLTensor), ctypes.py_object, ctypes.c_char_p
)(("PyCapsule_GetPointer", ctypes.pythonapi))


def read_capsule(capsule: object) -> tuple[int, Shape, Shape]:
    """Leaves the capsule unconsumed, so it keeps the memory for as long as it lives."""
    tensor = _get_tensor(capsule, b"dltensor").contents
    shape = tuple(tensor.shape[: tensor.ndim])
    strides = tensor.strides[: tensor.ndim] if tensor.strides else dense_strides(shape)
    return tensor.data + tensor.byte_offset, shape, tuple(strides)
