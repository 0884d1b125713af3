"""The packing of ResNet-50's convolution weights, as primitives."""

from .builder import Function, Shape, Tensor


def list_shapes() -> list[Shape]:
    shapes: list[Shape] = [(64, 3, 7, 7)]
    channels = 64
    for width, blocks in (64, 3), (128, 4), (256, 6), (512, 3):
        shapes.append((4 * width, channels, 1, 1))
        for _ in range(blocks):
            shapes += [(width, channels, 1, 1), (width, width, 3, 3)]
            channels = 4 * width
            shapes.append((channels, width, 1, 1))
    return shapes


def make_packing(element: str) -> tuple[list[Tensor], str]:
    """Returns the arguments and the text of a function that packs them all."""
    f = Function()
    packed = f"{element}, #gpuprim.layout<OIhw16i16o>"
    weights = [f.argument(shape, "f32") for shape in list_shapes()]
    results = [
        f.add(f"gpuprim.reorder {w} -> RESULT", w.shape, packed) for w in weights
    ]
    return weights, f.finish(*results)
