// Expresses every tensor's geometry in the function's run-time arguments.
#pragma once

#include "Window.h"

#include "gpuprim/Dialect/IR/Signature.h"

namespace mlir::gpuprim {

struct Resolution {
  /// The result of a window's writer has the geometry of the window.
  Geometries geometries;
  /// By writer.
  DenseMap<Operation *, Window> windows;
};

/// Appends an index argument to `body` for each `?` of each tensor argument,
/// replaces each `tensor.dim`, and adds the run-time checks. Reports any op
/// that a bundle cannot hold. Leaves `sizes` before the terminator.
FailureOr<Resolution> resolveGeometries(Block &body, const Signature &signature,
                                        SizeBuilder &sizes);

} // namespace mlir::gpuprim
