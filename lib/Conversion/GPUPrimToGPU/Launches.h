// Emits the launches that do the work of fused ops.
#pragma once

#include "KernelTable.h"
#include "PlanCache.h"
#include "TypicalSizes.h"

namespace mlir::gpuprim {

/// `ops` are independent of one another, have elements, and read only views.
/// They get as few launches as can be, just before the last of them.
LogicalResult emitLaunches(ArrayRef<FusedOp> ops, const SizeTable &equalSizes,
                           const TypicalSizes &typicalSizes, PlanCache &plans,
                           KernelTable &kernels);

} // namespace mlir::gpuprim
