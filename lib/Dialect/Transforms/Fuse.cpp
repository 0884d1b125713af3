// Brings the ops of each block into the fewest kernels, launches and bytes.
#include "Graph/Steps.h"

#include "gpuprim/Dialect/Sizes/IndexBounds.h"
#include "gpuprim/Dialect/Transforms/Passes.h"
#include "gpuprim/Dialect/Utils/FusedBuilder.h"
#include "gpuprim/Dialect/Utils/OwnOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::gpuprim {
#define GEN_PASS_DEF_FUSE
#include "gpuprim/Dialect/Transforms/Passes.h.inc"

namespace {

/// In a graph region an op may use what a later one makes.
bool definesBeforeUse(Block &block) {
  return llvm::all_of(block, [&](Operation &op) {
    return llvm::all_of(op.getUsers(), [&](Operation *user) {
      Operation *ancestor = block.findAncestorOpInBlock(*user);
      return !ancestor || op.isBeforeInBlock(ancestor);
    });
  });
}

/// A reader may look through these, and then nothing else would check them.
void checkRenamings(Block &block) {
  Origins origins(block);
  SizeBuilder sizes(block);
  for (Operation &op : block) {
    Operation *producer = isRenaming(&op)
                              ? origins.find(op.getOperand(0)).getDefiningOp()
                              : nullptr;
    if (producer && isKernelOp(producer))
      requireSameElements(sizes, &op);
  }
}

struct FusePass : impl::FuseBase<FusePass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(ruleOutCycles(getOperation())))
      return signalPassFailure();
    for (Block *block : getTensorBlocks(getOperation()))
      if (definesBeforeUse(*block) && failed(fuse(*block)))
        return signalPassFailure();
  }

  LogicalResult fuse(Block &block) {
    eraseDeadOps(block);
    checkRenamings(block);
    StoreReasons reasons;
    for (StringRef step : steps.empty() ? ArrayRef<std::string>(allSteps)
                                        : ArrayRef<std::string>(steps)) {
      if (step == "expose-trailers") {
        exposeTrailers(block, computeUnits);
      } else if (step == "fold-indices") {
        foldSizes(block);
        foldKeys(block);
      } else if (step == "cancel-copies") {
        keepLayouts(block);
        cancelCopies(block, writableArguments);
      } else if (step == "lower-insertions") {
        if (failed(lowerInsertions(block, writableArguments
                                              ? WindowPolicy::AlsoInArguments
                                              : WindowPolicy::WhereCheaper)))
          return failure();
      } else if (step == "inline-producers") {
        reasons = inlineProducers(block, maxBuffers);
        invertScatters(block, reasons);
        inlineTables(block, maxBuffers, reasons);
        joinReductions(block, maxBuffers, reasons);
      } else if (step == "choose-layouts") {
        chooseLayouts(block);
      } else if (step == "order-launches") {
        orderLaunches(block, maxBuffers, remarks ? &reasons : nullptr);
      } else if (step == "split-rows") {
        if (splitRows(block, maxBuffers, computeUnits))
          orderLaunches(block, maxBuffers, nullptr);
      } else {
        return getOperation()->emitError("gpuprim-fuse has no step '")
               << step << "'; it has " << llvm::join(allSteps, ", ");
      }
    }
    return success();
  }

  /// A copy that is cancelled first draws no producer into itself.
  const std::vector<std::string> allSteps{
      "expose-trailers", "cancel-copies",    "lower-insertions",
      "fold-indices",    "inline-producers", "cancel-copies",
      "choose-layouts",  "order-launches",   "split-rows"};
};

} // namespace
} // namespace mlir::gpuprim
