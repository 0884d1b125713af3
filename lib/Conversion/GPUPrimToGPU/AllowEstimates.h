// Finds the exponentials of a fused op whose last bits no result shows.
#pragma once

#include "gpuprim/Dialect/IR/FusedOps.h"

namespace mlir::gpuprim {

/// Allows an estimate of each `exp` that is only summed, multiplied and divided
/// before it is rounded to 16 bits, as that of a softmax is.
void allowEstimates(FusedOp op);

} // namespace mlir::gpuprim
