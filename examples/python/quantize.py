"""Adds a bias, applies relu and quantizes into a blocked layout, in one kernel."""

import gpuprim as gp
import numpy as np


@gp.fuse
def quantize(x: np.ndarray, bias: np.ndarray, scale: float) -> gp.Packed:
    biased = gp.binary("add", x, bias, dtype="float32")
    positive = gp.eltwise("relu", biased)
    result: gp.Packed = gp.reorder(positive, "uint8", "nChw16c", dst_scale=scale)
    return result


def main() -> None:
    random = np.random.default_rng(0)
    # The channels are last in memory, and second in the shape.
    x = random.normal(size=(2, 14, 14, 67)).astype(np.float16).transpose(0, 3, 1, 2)
    bias = random.normal(size=(67, 1, 1)).astype(np.float32)
    scale = 1 / 32

    print(gp.explain(quantize, x, bias, scale))
    blocked = quantize(x, bias, scale)
    print(blocked, "is stored as", blocked.data.shape)

    expected = np.clip(np.rint((x + bias) / scale), 0, 255)
    np.testing.assert_array_equal(gp.reorder(blocked), expected)
    print("The result matches NumPy's, on", gp.devices()[0].description)


if __name__ == "__main__":
    main()
