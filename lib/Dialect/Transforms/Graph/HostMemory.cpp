// Keeps ops that read the host's memrefs on their side of its writes.
#include "HostMemory.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::gpuprim {

HostMemory::HostMemory(Block &block) : block(block), origins(block) {
  int writes = 0;
  for (Operation &op : block) {
    writesBefore[&op] = writes;
    writes += mayBeWrittenBy(&op) ? 1 : 0;
    if (mayExpose(&op))
      exposing.insert(&op);
  }
}

bool HostMemory::mayExpose(Operation *op) const {
  if (isa<FusedOp>(op))
    return false;
  auto writer = dyn_cast<DestinationStyleOpInterface>(op);
  return isa<RegionBranchOpInterface>(op) ||
         llvm::any_of(writer ? writer.getDpsInits() : op->getOperands(),
                      [&](Value operand) {
                        return isa<BaseMemRefType>(operand.getType()) ||
                               mayHold(operand);
                      });
}

bool HostMemory::mayHold(Value value) const {
  if (!isa<TensorType>(value.getType()))
    return false;
  value = origins.find(value);
  Operation *source = value.getDefiningOp();
  if (!source) {
    Block *owner = value.getParentBlock();
    return !owner->isEntryBlock() ||
           !isa<FunctionOpInterface>(owner->getParentOp());
  }
  // Other blocks were not examined, nor renamings that are newer than this.
  if (source->getBlock() != &block || isRenaming(source))
    return !isa<FusedOp>(source) && !isAuxiliary(source);
  return exposing.contains(source);
}

bool HostMemory::isReadBy(Operation *op) const {
  return llvm::any_of(op->getOperands(),
                      [&](Value operand) { return mayHold(operand); });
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
