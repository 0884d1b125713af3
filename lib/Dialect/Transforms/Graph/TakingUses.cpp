// One backward sweep, so that a chain of views is followed only once.
#include "TakingUses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace mlir::gpuprim {

namespace {

bool isTensorView(Operation *op) {
  return isRenaming(op) ||
         isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
             tensor::ExtractSliceOp, tensor::ReshapeOp, arith::SelectOp>(op);
}

class TakerSearch {
public:
  TakerSearch(Block &block, const Origins &origins)
      : block(block), origins(origins) {}

  SmallVector<OpOperand *> run() && {
    for (Operation &op : llvm::reverse(block))
      visit(op.getResults());
    visit(block.getArguments());
    std::ranges::reverse(uses);
    return std::move(uses);
  }

private:
  void visit(ValueRange values) {
    for (Value value : llvm::reverse(values)) {
      if (!isa<TensorType>(value.getType()))
        continue;
      for (OpOperand &use : value.getUses()) {
        if (!takes(use))
          continue;
        taken.insert(value);
        if (!isRenaming(use.getOwner()) || use.getOwner()->getBlock() != &block)
          uses.push_back(&use);
      }
    }
  }

  /// An op or a function that is not in sight only reads, as tensors are
  /// values.
  bool takes(OpOperand &use) {
    Operation *user = use.getOwner();
    if (isTensorView(user))
      return user->getBlock() != &block || taken.contains(user->getResult(0));
    // The host cannot even read a memref that lies on the device.
    if (origins.find(use.get()).getDefiningOp<bufferization::ToTensorOp>() &&
        !isKernelOp(user) && !isa<tensor::DimOp>(user))
      return true;
    if (auto writer = dyn_cast<DestinationStyleOpInterface>(user))
      return writer.isDpsInit(&use) && !writesSafely(use);
    if (auto call = dyn_cast<func::CallOp>(user)) {
      auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
          call, call.getCalleeAttr());
      return callee && !callee.isExternal();
    }
    return user->hasTrait<OpTrait::IsTerminator>() ||
           isa<RegionBranchOpInterface, bufferization::ToBufferOp>(user);
  }

  /// Our insertions know when to copy what the function receives or makes.
  bool writesSafely(OpOperand &use) const {
    if (!isKernelOp(use.getOwner()))
      return false;
    Value origin = origins.find(use.get());
    Operation *producer = origin.getDefiningOp();
    return isa<FusedOp>(use.getOwner()) || isParameter(origin) ||
           (producer && (isKernelOp(producer) || isAuxiliary(producer)));
  }

  Block &block;
  const Origins &origins;
  SymbolTableCollection symbols;
  DenseSet<Value> taken;
  SmallVector<OpOperand *> uses;
};

} // namespace

SmallVector<OpOperand *> findTakingUses(Block &block, const Origins &origins) {
  return TakerSearch(block, origins).run();
}

} // namespace mlir::gpuprim
