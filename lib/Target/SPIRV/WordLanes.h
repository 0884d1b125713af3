// Moves narrow lanes in and out of 32-bit words by arithmetic.
#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::gpuprim {

/// Intel's compiler spends up to three moves on each lane of a cast between
/// words and narrow lanes. This restates those casts for which shifts and masks
/// are shorter.
void computeOnWords(gpu::GPUFuncOp kernel);

} // namespace mlir::gpuprim
