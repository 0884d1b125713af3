"""What the tests share."""

import numpy as np

RANDOM = np.random.default_rng(0)


def values(*shape, dtype=np.float32):
    """Quarters, so that sums and products are exact in any float type here."""
    return (RANDOM.integers(-32, 32, shape) / 4).astype(dtype)


def same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
