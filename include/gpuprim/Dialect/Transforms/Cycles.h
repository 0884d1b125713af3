// Makes sure that following a tensor back to its source comes to an end.
#pragma once

#include "mlir/IR/Operation.h"

namespace mlir::gpuprim {

/// MLIR lets an op use its own result in an unreachable block, and in a graph
/// region. This erases the former, and reports an op in the latter that the
/// passes would follow forwards. It spares the regions that no pass works in.
LogicalResult ruleOutCycles(Operation *root);

} // namespace mlir::gpuprim
