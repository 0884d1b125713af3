"""Writes the tests' input files, and the outputs to expect, in the current folder."""

from pathlib import Path

import numpy as np

x = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
np.save("x.npy", x)
x.tofile("x.bin")
np.save("fortran.npy", np.asfortranarray(x))
np.save("big-endian.npy", x.astype(">f4"))
for version in (2, 3):
    with open(f"format{version}.npy", "wb") as file:
        np.lib.format.write_array(file, x, version=(version, 0))
transposed = np.ascontiguousarray(x.transpose(2, 0, 1))
np.save("transposed.npy", transposed)
transposed.tofile("transposed.bin")
np.save("empty.npy", x[:0])
np.save("empty-transposed.npy", transposed[:, :0])

np.save("f64.npy", x.astype(np.float64))
np.save("wide.npy", x.reshape(2, 4, 3))
np.save("flat.npy", x.reshape(6, 4))
np.save("scalar.npy", np.float32(1))
np.save("text.npy", np.array(["a"]))
Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-1])
Path("raw.npy").write_bytes(x.tobytes())

np.save("blocked.npy", x)
np.save("unblocked.npy", x.reshape(2, 12)[:, :10].copy())

small = np.arange(1, 9, dtype=np.float32).reshape(2, 4)
np.save("bf16.npy", (small.view(np.uint32) >> 16).astype(np.uint16))
np.save("u4.npy", np.array([[0x21, 0x43], [0x65, 0x87]], dtype=np.uint8))
np.save("e5m2.npy", (small.astype(np.float16).view(np.uint16) >> 8).astype(np.uint8))

patch = np.arange(6, dtype=np.float32).reshape(2, 3)
canvas = np.full((5, 7), -1, dtype=np.float32)
np.save("patch.npy", patch)
np.save("canvas.npy", canvas)
canvas[1:3, 2:5] = patch
np.save("pasted.npy", canvas)
