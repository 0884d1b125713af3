// Keeps ops that read the host's memrefs on their side of its writes.
#include "HostMemory.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace mlir::gpuprim {

HostMemory::HostMemory(Block &block) : origins(block) {
  int writes = 0;
  for (Operation &op : block) {
    writesBefore[&op] = writes;
    writes += mayBeWrittenBy(&op) ? 1 : 0;
  }
}

bool HostMemory::isReadBy(Operation *op) const {
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    Operation *source = origins.find(operand).getDefiningOp();
    // A renaming in an outer block may hide one.
    return isa<TensorType>(operand.getType()) && source &&
           (isRenaming(source) || llvm::any_of(source->getOperandTypes(),
                                               llvm::IsaPred<BaseMemRefType>));
  });
}

bool HostMemory::mayMove(Operation *op, Operation *other) const {
  return writesBefore.at(op) == writesBefore.at(other) || !isReadBy(op);
}

bool HostMemory::mayBeWrittenBy(Operation *op) {
  if (isa<cf::AssertOp>(op))
    return false;
  auto effects = getEffectsRecursively(op);
  return !effects || llvm::any_of(*effects, [](const auto &effect) {
    return isa<MemoryEffects::Write, MemoryEffects::Free>(effect.getEffect());
  });
}

} // namespace mlir::gpuprim
