// Keeps large constants of one value out of a bundle.
#pragma once

#include "mlir/IR/Block.h"

namespace mlir::gpuprim {

/// Replaces each by a fused op that writes the value, so that neither the
/// compiler's memory nor the bundle grows with the tensor.
void fillLargeSplats(Block &body);

} // namespace mlir::gpuprim
