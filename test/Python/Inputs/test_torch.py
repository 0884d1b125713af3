"""torch's tensors, on the CPU."""

import unittest
from unittest import mock

import gpuprim as gp

try:
    import torch
except ImportError:
    raise unittest.SkipTest("torch is not installed") from None


def same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


class Torch(unittest.TestCase):
    def test_strided_tensors(self):
        x = torch.randn(4, 6, 5, 7, dtype=torch.bfloat16)
        for view in (
            x.to(memory_format=torch.channels_last),
            x[1:, ::2, :, 1:],
            x[:1].expand(3, -1, -1, -1),
            x.unfold(3, 3, 1),
            x[:, :0],
            x[0, 0, 0, 0],
            torch.randn(5, dtype=torch.complex64).conj().imag,
        ):
            same(gp.binary("add", view, view), view + view)

    def test_nothing_is_copied(self):
        x, canvas = torch.randn(3, 4), torch.zeros(6, 5)
        source, out = x[:, 1:], canvas[::2, 1:4]
        runtime = gp._library.runtime
        with mock.patch.object(
            runtime, "gpuprim_run", wraps=runtime.gpuprim_run
        ) as run:
            self.assertIs(gp.reorder(source, out=out), out)
        buffers = run.call_args.args[1]._obj.arguments[:2]
        self.assertEqual({b.data for b in buffers}, {source.data_ptr(), out.data_ptr()})
        same(out, source)
        self.assertEqual(canvas.count_nonzero(), 9)

    def test_types_and_layouts(self):
        x = torch.randn(2, 5, 3, 3)
        y = gp.reorder(x, torch.float8_e4m3fn, "nhwc", dst_scale=0.25)
        self.assertTrue(y.is_contiguous(memory_format=torch.channels_last))
        same(gp.reorder(y, torch.float32), (x * 4).to(torch.float8_e4m3fn).float())
        same(gp.reorder(gp.reorder(x, layout="nChw8c")), x)
        same(gp.binary("select", x, 0, x > 0), x.relu())

    def test_autograd_sees_a_write(self):
        for wrap in (lambda x: x, lambda x: gp.Packed(x, x.shape, x.dtype)):
            saved = torch.ones(3)
            loss = (torch.ones(3, requires_grad=True) * saved).sum()
            gp.reorder(torch.zeros(3), out=wrap(saved))
            with self.assertRaisesRegex(RuntimeError, "modified by an inplace"):
                loss.backward()
        with torch.inference_mode():
            same(gp.reorder(torch.zeros(3), out=torch.ones(3)), torch.zeros(3))

    def test_gradients_are_not_dropped_silently(self):
        weights = torch.ones(3, requires_grad=True)
        with self.assertRaisesRegex(TypeError, "no gradients"):
            gp.reorder(weights)
        with torch.no_grad():
            same(gp.reorder(weights), torch.ones(3))
        with self.assertRaisesRegex(TypeError, "not meta"):
            gp.reorder(torch.ones(3, device="meta"))
