// Replaces each fused op by the launches of the kernels planned for it.
#include "AllowEstimates.h"
#include "Compensation.h"
#include "Launches.h"

#include "gpuprim/Conversion/Passes.h"
#include "gpuprim/Dialect/IR/HostOps.h"
#include "gpuprim/Dialect/Utils/OwnOps.h"
#include "gpuprim/Target/TargetLookup.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::gpuprim {
#define GEN_PASS_DEF_CONVERTGPUPRIMTOGPU
#include "gpuprim/Conversion/Passes.h.inc"
} // namespace mlir::gpuprim

using namespace mlir;
using namespace mlir::gpuprim;

namespace {

LogicalResult verifyLowerable(FusedOp op, const ::gpuprim::Target &target) {
  auto isView = [](Value operand) { return operand.getDefiningOp<ViewOp>(); };
  bool isCommitted = llvm::all_of(op->getUsers(), llvm::IsaPred<CommitOp>);
  if (!llvm::all_of(op.getInputs(), isView) ||
      !llvm::all_of(op.getOutputs(), isView) || !isCommitted)
    return op.emitOpError("must read views and only be committed; run "
                          "gpuprim-assign-buffers first");
  if (countBuffers(op) > target.maxBuffers)
    return op.emitOpError("has ")
           << countBuffers(op) << " operands, and a kernel for " << target.name
           << " takes at most " << target.maxBuffers;
  for (Type type : op->getOperandTypes())
    if (getElementTypeOrSelf(type).isF64() && !target.hasF64)
      return op.emitError("target ")
             << target.name << " has no f64, which " << type << " needs";
  return success();
}

bool hasNoRows(FusedOp op) {
  ArrayRef<int64_t> shape = op.getIterationType().getShape();
  return llvm::any_of(llvm::seq(std::ssize(shape)), [&](int64_t dim) {
    return shape[dim] == 0 && !llvm::is_contained(op.getReducedDims(), dim);
  });
}

/// The fused ops of `block` as batches, without the ops that are statically
/// empty.
SmallVector<SmallVector<FusedOp, 1>> listBatches(Block &block, bool mayShare) {
  SmallVector<SmallVector<FusedOp, 1>> batches;
  Attribute open;
  for (FusedOp op : block.getOps<FusedOp>()) {
    if (hasNoRows(op))
      continue;
    Attribute batch = op->getAttr(batchAttrName);
    if (!mayShare || !batch || batch != open)
      batches.emplace_back();
    batches.back().push_back(op);
    open = batch;
  }
  return batches;
}

LogicalResult lowerBlock(Block &block, bool mayShare, PlanCache &plans,
                         KernelTable &kernels) {
  SizeTable equalSizes;
  TypicalSizes typicalSizes(block);

  auto next = block.begin();
  for (ArrayRef<FusedOp> batch : listBatches(block, mayShare)) {
    equalSizes.learn({next, batch.back()->getIterator()});
    next = batch.back()->getIterator();
    if (failed(emitLaunches(batch, equalSizes, typicalSizes, plans, kernels)))
      return failure();
  }
  return success();
}

void eraseWithViews(FusedOp op) {
  SetVector<Operation *> views;
  for (Value operand : op->getOperands())
    if (auto view = operand.getDefiningOp<ViewOp>())
      views.insert(view);
  for (Operation *commit : llvm::make_early_inc_range(op->getUsers()))
    commit->erase();
  op.erase();
  for (Operation *view : views)
    if (view->use_empty())
      view->erase();
}

struct ConvertGPUPrimToGPU
    : mlir::gpuprim::impl::ConvertGPUPrimToGPUBase<ConvertGPUPrimToGPU> {
  using Base::Base;

  void runOnOperation() override {
    auto found = lookUpTarget(getOperation().getLoc(), target);
    if (failed(found))
      return signalPassFailure();
    for (FusedOp op : listOps()) {
      if (failed(verifyLowerable(op, *found)))
        return signalPassFailure();
      allowEstimates(op);
      sumTrailers(op);
    }
    SmallVector<FusedOp> ops = listOps();
    SetVector<Block *> blocks;
    for (FusedOp op : ops)
      blocks.insert(op->getBlock());

    PlanCache plans(*found, {planning.candidate, planning.measureTraffic});
    KernelTable kernels(getOperation(), *found);
    for (Block *block : blocks)
      if (failed(lowerBlock(*block, planning.batch, plans, kernels)))
        return signalPassFailure();
    llvm::for_each(ops, eraseWithViews);
  }

  SmallVector<FusedOp> listOps() {
    SmallVector<FusedOp> ops;
    getOperation().walk([&](FusedOp op) { ops.push_back(op); });
    return ops;
  }

  PlanningOptions planning;
};

} // namespace

std::unique_ptr<Pass> mlir::gpuprim::createConvertGPUPrimToGPU(
    const ConvertGPUPrimToGPUOptions &options,
    const PlanningOptions &planning) {
  auto pass = std::make_unique<ConvertGPUPrimToGPU>(options);
  pass->planning = planning;
  return pass;
}
