"""Arrays as slicing leaves them."""

import unittest

import gpuprim as gp
import numpy as np
from arrays import same, values
from gpuprim._dlpack import read_capsule
from numpy.lib.stride_tricks import sliding_window_view


def read_only(array):
    array.flags.writeable = False
    return array


def misaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1)


class Strides(unittest.TestCase):
    def test_sources(self):
        x = values(6, 7, 9)
        record = np.zeros(5, "i1,f4")
        record["f1"] = values(5)
        for name, view in {
            "transposed": x.transpose(2, 0, 1),
            "sliced": x[1:, ::3, 1:8:2],
            "reversed": x[::-1, :, ::-2],
            "broadcast": np.broadcast_to(x[:, :1, 3], (4, 6, 5)),
            "windows": sliding_window_view(x[0, 0], 4),
            "read-only": read_only(x[2]),
            "misaligned": misaligned(x[0, 0]),
            "big-endian": x[0, 0].astype(">f4"),
            "field": record["f1"],
            "empty": x[:, :0],
            "no dims": x[1, 2, 3, ...],
        }.items():
            with self.subTest(name):
                same(gp.eltwise("abs", view), np.asarray(abs(view), np.float32))

    def test_a_strided_out_keeps_its_gaps(self):
        x, canvas = values(3, 4), values(8, 9)
        expected = canvas.copy()
        expected[1::2, 2:5] = x.T
        gp.reorder(x, out=canvas[1::2, 2:5].T)
        same(canvas, expected)

    def test_in_place(self):
        x = values(4, 6)
        expected = x[:, [0, 2, 4, 1, 3, 5]]
        gp.shuffle(x[...], 1, 2, out=x)
        same(x, expected)

    def test_an_out_that_cannot_be_written(self):
        x = values(4, 4)
        before = x.copy()
        for kind, cause, out in [
            (ValueError, "read-only", read_only(values(4, 4))),
            (ValueError, "byte order", np.zeros((4, 4), ">f4")),
            (ValueError, "negative", values(4, 4)[::-1]),
            (gp.Error, "`out` .* overlap the float32 source", x.T),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(kind, cause):
                gp.reorder(x, out=out)
        same(x, before)

    def test_dlpack(self):
        x = values(4, 6)[1:, ::2]
        self.assertEqual(read_capsule(x.__dlpack__()), (x.ctypes.data, (3, 3), (6, 2)))

        class Foreign:
            __dlpack__ = x.__dlpack__
            __dlpack_device__ = x.__dlpack_device__

        same(gp.reorder(Foreign()), x)
