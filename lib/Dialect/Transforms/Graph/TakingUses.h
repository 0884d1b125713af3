// Finds where the host does more with a tensor than read it.
#pragma once

#include "Origins.h"

namespace mlir::gpuprim {

/// The uses of the tensors of `block` through which the host's bufferization
/// may overwrite their bytes, hand them on or read a memref's. In order of
/// their tensors, and without the block's renamings, whose own uses count
/// instead.
SmallVector<OpOperand *> findTakingUses(Block &block, const Origins &origins);

} // namespace mlir::gpuprim
