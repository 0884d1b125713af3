// Counts the bytes that a function's kernels read and write, for reports.
#pragma once

#include "Placement.h"

namespace mlir::gpuprim {

/// Null if the count depends on run-time sizes, or overflows.
std::optional<int64_t> countBytesMoved(const Placement &placement,
                                       const Geometries &geometries);

} // namespace mlir::gpuprim
