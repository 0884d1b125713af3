// Makes sure that following a tensor back to its source comes to an end.
#include "gpuprim/Dialect/Transforms/Cycles.h"

#include "gpuprim/Dialect/Transforms/OwnOps.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::gpuprim {

/// Whether some pass goes from the results of `op` to its operands.
static bool isFollowed(Operation *op) {
  return isa_and_present<GPUPrimDialect, tensor::TensorDialect>(
             op->getDialect()) ||
         isa<DestinationStyleOpInterface, ViewLikeOpInterface>(op);
}

static bool usesLaterResult(Operation *op) {
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    Operation *source = operand.getDefiningOp();
    if (!source || !mayBeGraphRegion(*source->getParentRegion()))
      return false;
    Operation *user = source->getBlock()->findAncestorOpInBlock(*op);
    return user && !source->isBeforeInBlock(user);
  });
}

LogicalResult ruleOutCycles(Operation *root) {
  IRRewriter rewriter(root->getContext());
  (void)eraseUnreachableBlocks(rewriter, root->getRegions());
  WalkResult result = root->walk([](Operation *op) -> WalkResult {
    if (isFollowed(op) && usesLaterResult(op))
      return op->emitOpError("uses a value before its definition, which "
                             "gpuprim cannot follow");
    return success();
  });
  return failure(result.wasInterrupted());
}

} // namespace mlir::gpuprim
