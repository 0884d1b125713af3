// Keeps each tensor that a loop carries in one buffer.
#pragma once

#include "Runs.h"

namespace mlir::gpuprim {

/// A run's result gets a new buffer, but by default upstream's bufferization
/// refuses a loop that yields one. This copies it to the buffer that came in.
void keepLoopBuffers(ModuleOp module, const Runs &runs);

} // namespace mlir::gpuprim
