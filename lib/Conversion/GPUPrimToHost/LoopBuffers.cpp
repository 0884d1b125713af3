// Finds the tensors that `scf.for` and `scf.while` carry out of a run.
#include "LoopBuffers.h"

#include "gpuprim/Dialect/IR/TensorTypes.h"

#include "mlir/Analysis/SliceWalk.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

namespace mlir::gpuprim {

namespace {

/// What a call may return: its callee's results, which may be its arguments.
SmallVector<Value> getReturned(func::CallOp call, unsigned index,
                               SymbolTableCollection &symbols) {
  SmallVector<Value> values = call.getOperands();
  if (auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
          call, call.getCalleeAttr()))
    for (func::ReturnOp exit : callee.getOps<func::ReturnOp>())
      values.push_back(exit.getOperand(index));
  return values;
}

/// The values whose buffer `tensor` may take over.
SmallVector<Value> getBufferDonors(Value tensor,
                                   SymbolTableCollection &symbols) {
  auto result = dyn_cast<OpResult>(tensor);
  if (auto writer = tensor.getDefiningOp<DestinationStyleOpInterface>())
    return {writer.getTiedOpOperand(result)->get()};
  if (auto call = tensor.getDefiningOp<func::CallOp>())
    return getReturned(call, result.getResultNumber(), symbols);
  // `getControlFlowPredecessors` crashes on the arguments of an `scf.for`.
  RegionBranchInverseSuccessorMapping forwarded;
  if (auto branch = dyn_cast<RegionBranchOpInterface>(
          result ? result.getOwner() : tensor.getParentBlock()->getParentOp()))
    branch.getSuccessorInputOperandMapping(forwarded);
  return llvm::map_to_vector(forwarded[tensor],
                             [](OpOperand *use) { return use->get(); });
}

/// Whether `tensor` may lie in the buffer of a run's result, and not in one of
/// those that a loop has `carried` in.
bool comesFromRun(Value tensor, ValueRange carried, const Runs &runs,
                  SymbolTableCollection &symbols) {
  auto visit = [&](Value value) {
    value = runs.getSource(value);
    if (!isa<TensorType>(value.getType()) || llvm::is_contained(carried, value))
      return WalkContinuation::skip();
    if (runs.find(value.getDefiningOp()))
      return WalkContinuation::interrupt();
    return WalkContinuation::advanceTo(getBufferDonors(value, symbols));
  };
  return walkSlice(tensor, visit).wasInterrupted();
}

bool haveSameShape(Value lhs, Value rhs) {
  RankedTensorType type = getTensorType(lhs);
  return llvm::all_of(llvm::seq(type.getRank()), [&](int64_t dim) {
    return !type.isDynamicDim(dim) ||
           ValueBoundsConstraintSet::areEqual({lhs, dim}, {rhs, dim})
               .value_or(false);
  });
}

void keepBuffers(Operation *terminator, MutableArrayRef<OpOperand> yielded,
                 ValueRange carried, const Runs &runs,
                 SymbolTableCollection &symbols) {
  OpBuilder builder(terminator);
  for (auto [use, incoming] : llvm::zip(yielded, carried)) {
    Value tensor = use.get();
    if (isa<RankedTensorType>(tensor.getType()) &&
        tensor.getType() == incoming.getType() &&
        !llvm::is_contained(terminator->getOperands(), incoming) &&
        comesFromRun(tensor, carried, runs, symbols) &&
        haveSameShape(tensor, incoming))
      use.set(bufferization::MaterializeInDestinationOp::create(
                  builder, tensor.getLoc(), tensor, incoming)
                  .getResult());
  }
}

} // namespace

void keepLoopBuffers(ModuleOp module, const Runs &runs) {
  SymbolTableCollection symbols;
  // A body's first argument may be the induction variable, and a terminator's
  // first operand the condition.
  auto visit = [&](Block &body, size_t arguments, size_t operands) {
    Operation *terminator = body.getTerminator();
    keepBuffers(terminator, terminator->getOpOperands().drop_front(operands),
                body.getArguments().drop_front(arguments), runs, symbols);
  };
  module.walk([&](Operation *op) {
    if (auto counted = dyn_cast<scf::ForOp>(op)) {
      visit(*counted.getBody(), 1, 0);
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      visit(*loop.getBeforeBody(), 0, 1);
      visit(*loop.getAfterBody(), 0, 0);
    }
  });
}

} // namespace mlir::gpuprim
