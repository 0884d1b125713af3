// Restates a fused op as the planner's plain data.
#pragma once

#include "HostIndex.h"

#include "gpuprim/Dialect/IR/FusedOps.h"
#include "gpuprim/Planner/Problem.h"

namespace mlir::gpuprim {

/// Every operand of `op` must come from a `gpuprim.view`. There is one problem
/// for each mask among the trailers, and only the last stores the data.
SmallVector<::gpuprim::Problem, 1> describeProblems(FusedOp op,
                                                    HostIndex &host);

} // namespace mlir::gpuprim
