"""What a compiled graph gives, and what it launches."""

import os
import unittest
from unittest import mock

import gpuprim as gp
import torch
import torch.nn.functional as F  # noqa: N812
from comparison import check
from gpuprim.torch import _regions, explain

DEVICE = os.environ.get("GPUPRIM_DEVICE", "cpu")
EXACTLY = {"rtol": 0, "atol": 0}


def compiled(function, **options):
    return torch.compile(function, backend="gpuprim", fullgraph=True, **options)


def normal(*shape, **options):
    return torch.randn(shape, device=DEVICE, **options)


def keys(*values):
    return torch.tensor(values, device=DEVICE)


@torch.library.custom_op("test::transposed", mutates_args=())
def transposed(x: torch.Tensor) -> torch.Tensor:
    return x.t().contiguous().t()


@transposed.register_fake
def promises_other_strides(x):
    return x.new_empty(x.shape)


@torch.library.custom_op("test::double_", mutates_args=["x"])
def double_(x: torch.Tensor) -> None:
    x.mul_(2)


class Case(unittest.TestCase):
    def setUp(self):
        torch._dynamo.reset()
        torch.manual_seed(0)

    def check(self, function, *arguments, launches=None, left=(), **tolerances):
        check(compiled(function), function, *arguments, **tolerances)
        report = explain(function, *arguments)
        self.assertEqual([each.op for each in report.left], list(left), str(report))
        if launches is not None:
            self.assertEqual(report.launches, launches)
        return report


class Regions(Case):
    def test_a_transposed_weight_reaches_the_matmul_as_a_view(self):
        def layer(x, weight):
            return F.silu(F.linear(F.rms_norm(x, (64,)), weight))

        x, weight = normal(2, 3, 64), normal(512, 64) / 8
        report = self.check(layer, x, weight, launches=2, left=["aten.mm"])
        self.assertEqual(report.bytes_moved, 2 * x.nbytes + 2 * 6 * 512 * 4)

    def test_a_chain_is_not_cut_by_an_unrelated_matmul(self):
        def gated(x, gate, up):
            return F.silu(x @ gate) * (x @ (up * 2))

        arguments = normal(4, 8), normal(8, 64), normal(8, 64)
        report = self.check(gated, *arguments, launches=2, left=["aten.mm"] * 2)
        self.assertEqual(report.bytes_moved, 2 * 8 * 64 * 4 + 3 * 4 * 64 * 4)

    def test_views_alone_launch_nothing(self):
        self.check(lambda x: (x.t()[1:], x.view(-1)), normal(3, 4), launches=0)

    def test_an_op_with_other_strides_than_it_promised(self):
        def function(x):
            return transposed(x) + x, transposed(x)[1:].sum()

        x = normal(3, 4)
        torch.testing.assert_close(compiled(function)(x), (2 * x, x[1:].sum()))

    def test_what_stays_with_torch_stays_whole(self):
        def function(x, z):
            return F.dropout(x.exp()) + x.double().sin().float(), (z * z).abs() + 1

        left = ["aten.native_dropout", "aten.sin", "aten.mul", "aten.abs"]
        self.check(function, normal(50), normal(5, dtype=torch.complex64), left=left)

    def test_a_region_that_cannot_be_compiled(self):
        error = gp.CompileError("<input>:1:1: error: too large")
        with mock.patch.object(_regions, "Launch", side_effect=error):
            report = self.check(lambda x: x.t() + 1, normal(3, 4), left=["aten.add"])
        self.assertIn("too large", report.left[0].reason)

    def test_control_flow_and_sizes_from_data(self):
        def function(x):
            y = torch.cond(x.sum() > 0, torch.sin, torch.cos, [x * 2])
            return y[y > 0.1].exp().sum() * (x > 0).sum().item()

        allowed = {
            "capture_dynamic_output_shape_ops": True,
            "capture_scalar_outputs": True,
        }
        with torch._dynamo.config.patch(allowed):
            run = compiled(function)
            for x in (normal(9).abs(), -normal(9).abs(), normal(9) * 0, normal(9)):
                check(run, function, x)


class Values(Case):
    def test_each_op_rounds_as_in_eager_mode(self):
        def function(x, y, count):
            return (x * y + x) * 0.3 - y, x / count, (x + count).to(torch.int8), x > 0.1

        for dtype in (torch.bfloat16, torch.float16):
            x, y = (normal(1000, dtype=dtype) for _ in range(2))
            x[0] = 0.1
            self.check(function, x, y, keys(3), **EXACTLY)

    def test_numbers_round_as_in_eager_mode(self):
        def function(x, on_host):
            products = x * on_host, on_host * x, x / on_host, on_host / x, x / 0.3
            return x + 0.1, 0.1 - x, x + on_host, x**3, x**-2, *products

        for dtype in (torch.bfloat16, torch.float16):
            x = normal(1000, dtype=dtype)
            self.check(function, x, torch.tensor(0.1), **EXACTLY)

    def test_narrow_floats_overflow_as_in_eager_mode(self):
        def function(x):
            types = torch.float8_e4m3fn, torch.float8_e5m2, torch.float16
            return [x.to(dtype).float() for dtype in types]

        x = keys(0.3, 448, 463, 465, -1e3, 57344, 61440, 7e4, torch.inf, torch.nan)
        self.check(function, x, launches=1, **EXACTLY)

    def test_ties_and_nan_in_positions(self):
        def function(x):
            pooled = F.max_pool2d(x[None], 2, 1, 1, return_indices=True)
            return x.argmax(1), x.argmin(1), *x.max(0), *x.min(0), *pooled

        inf, nan = torch.inf, torch.nan
        rows = [1, nan, nan, 2], [-0.0, 0, -0.0, 0], [-inf] * 4, [inf, 3, inf, 3]
        self.check(function, keys(*rows), **EXACTLY)

    def test_ties_and_nan_in_long_rows(self):
        x = normal(5, 150001).round().half()
        x[1], x[2, [70000, 149999]], x[3, -1] = -torch.inf, torch.nan, torch.inf
        x[2, 5], x[4] = torch.inf, x[4] * 0
        self.check(lambda x: (x.argmax(1), x.argmin(1), x.argmax(0)), x, **EXACTLY)

    def test_a_softmax_of_16_bits_rounds_nearly_as_the_true_one(self):
        for dtype, shape in (torch.bfloat16, (64, 1000)), (torch.half, (2, 200003)):
            x = (normal(*shape) * 12).to(dtype)
            truth = x.double().softmax(1)
            low, high = ((truth * (1 + side * 2**-14)).to(dtype) for side in (-1, 1))
            actual = compiled(lambda x: x.float().softmax(1).to(x.dtype))(x)
            self.assertTrue(((low <= actual) & (actual <= high)).all())

    def test_rows_that_one_work_item_holds(self):
        """The CPU's compiler may crash on a test of the id that a value depends on."""
        self.check(lambda x: F.layer_norm(x, (1,), x, x), normal(1))
        self.check(lambda x: x.logsumexp(0), normal(3, 4))

    def test_inputs_of_any_strides_and_address(self):
        def function(x):
            return x * 2, x.sum(0)

        run, memory = compiled(function, dynamic=False), normal(200)
        for x in (
            memory[:24].view(4, 6),
            memory[1:25].view(4, 6),
            memory.view(10, 20)[1:5, 2:14:2],
            memory[:6].expand(4, 6),
            memory[:9].unfold(0, 6, 1),
            memory[:24].view(6, 4).t(),
            memory[:0].view(0, 6),
        ):
            check(run, function, x)

    def test_numbers_that_change_between_calls(self):
        def function(x, scale, shift, on_host):
            return x * scale + shift, x * on_host

        run = compiled(function, dynamic=True)
        for scale, shift in [(0.5, 3), (0.1, 4), (-7.25, 5)]:
            check(run, function, normal(5), scale, shift, torch.tensor(scale))

    def test_gradients(self):
        def function(x, weight, labels):
            hidden = F.gelu(F.layer_norm(x, (16,), weight[0], weight[1])) @ weight
            return F.cross_entropy(hidden / 8, labels)

        x, weight = (
            normal(3, 16, requires_grad=True),
            normal(16, 16, requires_grad=True),
        )
        for is_dynamic in (False, True):
            run = compiled(function, dynamic=is_dynamic)
            check(run, function, x, weight, keys(1, 15, -100))

    def test_a_gradient_that_is_a_negated_view(self):
        x, gradient = normal(1, requires_grad=True), keys(2 + 3j).conj().imag
        compiled(torch.sin)(x).backward(gradient)
        torch.testing.assert_close(x.grad, -3 * x.cos())

    def test_ops_on_lists(self):
        def function(xs, ys, scale):
            return (
                torch._foreach_add(xs, ys, alpha=0.5),
                torch._foreach_sub(xs, [1, 2.5]),
                torch._foreach_mul(xs, scale),
                torch._foreach_pow(2, xs[1:]),
                torch._foreach_lerp(xs, ys, 0.25),
                torch._foreach_maximum(xs, 0.5),
                torch._foreach_minimum(xs, ys),
                torch._foreach_addcmul(xs, ys, ys, [2, 3]),
                torch._foreach_addcdiv(xs, xs, ys, 0.5),
                torch._foreach_norm(xs, 1),
            )

        xs, ys = ([normal(3, 4).t(), normal(5).half()] for _ in range(2))
        self.check(function, xs, ys, keys(0.3)[0])


class Sizes(Case):
    def test_the_largest_of_what_may_be_nothing(self):
        for reduce in (torch.max, torch.argmin):
            run = compiled(lambda x, reduce=reduce: reduce(x[x > 0]))
            self.assertEqual(run(keys(-1.0, 5, 2, 3)), reduce(keys(5.0, 2, 3)))
            with self.assertRaisesRegex(RuntimeError, "Expected reduct|Runtime assert"):
                run(keys(-1.0, 0, 0, 0))

    def test_one_bundle_serves_every_size(self):
        def function(x, past):
            joined = torch.cat([past, x.softmax(-1)], 0)
            return joined.view(-1, 4)[1:].mean(0), joined.flip(0)[::2] * x.shape[0]

        run = compiled(function)
        with mock.patch.object(_regions, "Launch", wraps=_regions.Launch) as made:
            for rows, before in [(3, 5), (2, 2), (70, 1000), (9, 3)]:
                x, past = normal(rows, 8), normal(before, 8)
                for tensor in (x, past):
                    torch._dynamo.mark_dynamic(tensor, 0)
                torch.testing.assert_close(run(x, past), function(x, past))
        self.assertEqual(made.call_count, 1)


class Writes(Case):
    def test_a_cache_is_written_in_place_before_it_is_read(self):
        def attend(cache, new, position):
            cache.index_copy_(1, position, new * 2)
            return new @ cache.mT

        cache, new = normal(2, 1000, 16), normal(2, 1, 16)
        report = self.check(attend, cache, new, keys(7), launches=1, left=["aten.bmm"])
        self.assertEqual(report.bytes_moved, 2 * new.nbytes + 8)

    def test_a_cache_in_another_order_is_written_in_place(self):
        def update(cache, new, position):
            cache.index_copy_(0, position, new)
            cache[position + 1] = -new
            return cache.index_select(0, position).exp()

        cache, new = normal(1000, 16, 8).mT, normal(1, 8, 16)
        report = self.check(update, cache, new, keys(7))
        self.assertLess(report.bytes_moved, 8 * new.nbytes)

    def test_columns_are_shuffled_through_their_sources(self):
        def by_index(table, new, order):
            table[:, order - 600] = new.relu()

        def by_scatter(table, new, order):
            table.scatter_(1, order.expand_as(new), new)

        def from_itself(table, new, order):
            table.index_copy_(1, order, table + new)

        order = torch.randperm(600, device=DEVICE)
        for function in (by_index, by_scatter, from_itself):
            table, new = normal(3500, 600), normal(3500, 600)
            report = self.check(function, table, new, order, **EXACTLY)
            self.assertGreaterEqual(report.launches, 3)

    def test_a_copy_with_strides_of_its_own(self):
        # `index_fill` ends in one, unless its input is contiguous.
        def restride(x):
            return torch.ops.prims.copy_strided(x + 1, (60, 1, 20, 5))

        self.check(restride, normal(2, 5, 3, 4), launches=1, **EXACTLY)

    def test_only_the_window_of_a_write_moves(self):
        def by_slice(cache, new):
            cache[:, 5:6] = new

        def by_keys(cache, new, position):
            cache[:, position] = new

        def through_a_view(cache, new, position):
            cache.view(-1, 2, 16)[position] = new.view(1, 2, 16)

        cache, new = normal(2, 1000, 16), normal(2, 1, 16)
        for write, *more in [
            (by_slice,),
            (by_keys, keys(5)),
            (through_a_view, keys(5)),
        ]:
            report = self.check(write, cache, new, *more, launches=1)
            self.assertLessEqual(report.bytes_moved, 2 * new.nbytes + 8)

    def test_the_old_value_is_kept_while_it_is_needed(self):
        def function(x, y):
            old = x.float().t().clone()
            x.add_(1)
            product = x @ y
            y.copy_(x.t())
            return product @ old, old + product

        left = ["aten.mm"] * 2
        self.check(function, normal(4, 4), normal(4, 4), left=left)

    def test_inputs_that_interleave(self):
        def function(even, odd):
            even.add_(odd)
            odd.mul_(2)

        run, memory = compiled(function), normal(64)
        check(run, function, normal(64)[::2], normal(64)[1::2])
        check(run, function, memory[::2], memory[1::2])

    def test_another_library_writes_in_place(self):
        def function(x):
            before = x + 1
            double_(x)
            return before * x

        check(compiled(function), function, normal(7))

    def test_autograd_sees_a_write_to_what_it_saved(self):
        x, weight = normal(2, 3, requires_grad=True), normal(5, 3, requires_grad=True)
        run = compiled(lambda x, weight: F.linear(x, weight[1:]).t())
        run(x, weight).relu_().sum().backward()
        loss = run(x, weight).sum()
        weight.detach().add_(1)
        with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
            loss.backward()

    def test_an_optimizer(self):
        for foreach in (True, False):
            ours = [normal(3, 4), normal(5)]
            theirs = [each.clone() for each in ours]
            steps = [torch.optim.AdamW(p, foreach=foreach).step for p in (ours, theirs)]
            step = torch.compile(steps[0], backend="gpuprim")
            for _ in range(2):
                for one, other in zip(ours, theirs, strict=True):
                    one.grad = other.grad = torch.randn_like(one)
                step()
                steps[1]()
                self.assertEqual(explain(step).left, [])
            torch.testing.assert_close(ours, theirs)

    def test_running_statistics(self):
        def function(x, mean, variance):
            return F.batch_norm(x, mean, variance, training=True)

        self.check(function, normal(4, 3, 5), normal(3), normal(3).abs())


@unittest.skipIf(DEVICE == "cuda", "as in eager mode, a fault ends the CUDA context")
class Faults(Case):
    def test_an_index_out_of_range(self):
        def put(x, at):
            x[at] = 1

        table = normal(4, 8)
        for function, wrong, name in [
            (lambda x, at: F.embedding(at, x), -1, "embedding"),
            (lambda x, at: x[at].sum(1), -5, "index"),
            (lambda x, at: x.index_select(0, at), 1 << 32, "index_select"),
            (lambda x, at: x.index_copy(0, at, x[:2]), -1, "index_copy"),
            (lambda x, at: F.cross_entropy(x[:2], at), 8, "nll_loss"),
            (put, 4, "index_"),
        ]:
            run = compiled(function)
            with self.assertRaisesRegex(gp.FaultError, f"aten.{name}.*out of range"):
                run(table, keys(0, wrong))
            check(run, function, table, keys(0, 3))

    def test_an_integer_division_by_zero(self):
        with self.assertRaisesRegex(RuntimeError, "ZeroDivisionError"):
            compiled(lambda x, y: x // y)(keys(1, 2), keys(1, 0))
