// Emits all that one work-group does for a plan.
#pragma once

#include "KernelContext.h"

namespace mlir::gpuprim {

/// The variables for the work-item and the work-group must be bound.
void emitWorkGroup(const KernelContext &kernel);

} // namespace mlir::gpuprim
