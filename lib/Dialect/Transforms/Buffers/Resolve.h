// Expresses every tensor's geometry in the function's run-time arguments.
#pragma once

#include "Geometry.h"

#include "gpuprim/Dialect/IR/Signature.h"

namespace mlir::gpuprim {

/// Appends an index argument to `body` for each `?` of each tensor argument,
/// replaces each `tensor.dim`, and adds the run-time checks. Reports any op
/// that a bundle cannot hold. Leaves `sizes` before the terminator.
FailureOr<Geometries> resolveGeometries(Block &body, const Signature &signature,
                                        SizeBuilder &sizes);

} // namespace mlir::gpuprim
