// Rewrites a function on tensors into one on buffers, following a placement.
#pragma once

#include "Placement.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::gpuprim {

/// The function's arguments become the signature's buffers, the constants and
/// the workspace if there are any, and then the indices that it already has.
LogicalResult rewriteOnBuffers(func::FuncOp function,
                               const Signature &signature,
                               const Geometries &geometries,
                               const Placement &placement, SizeBuilder &sizes);

} // namespace mlir::gpuprim
