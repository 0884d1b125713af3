// Finds the tensors that `scf.for` and `scf.while` carry out of a run.
#include "LoopBuffers.h"

#include "gpuprim/Dialect/IR/Attributes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

namespace mlir::gpuprim {

namespace {

/// Whether `tensor` may lie in the buffer of a run's result.
bool comesFromRun(Value tensor, const Runs &runs) {
  while (auto result = dyn_cast<OpResult>(runs.getSource(tensor))) {
    Operation *op = result.getOwner();
    unsigned index = result.getResultNumber();
    if (runs.find(op))
      return true;
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return comesFromRun(branch.thenYield().getOperand(index), runs) ||
             comesFromRun(branch.elseYield().getOperand(index), runs);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      tensor = loop.getInitArgs()[index];
    else if (auto writer = dyn_cast<DestinationStyleOpInterface>(op))
      tensor = writer.getTiedOpOperand(result)->get();
    else
      break;
  }
  return false;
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
                 ValueRange carried, const Runs &runs) {
  OpBuilder builder(terminator);
  for (auto [use, incoming] : llvm::zip(yielded, carried)) {
    Value tensor = use.get();
    if (isa<RankedTensorType>(tensor.getType()) &&
        tensor.getType() == incoming.getType() &&
        !llvm::is_contained(terminator->getOperands(), incoming) &&
        comesFromRun(tensor, runs) && haveSameShape(tensor, incoming))
      use.set(bufferization::MaterializeInDestinationOp::create(
                  builder, tensor.getLoc(), tensor, incoming)
                  .getResult());
  }
}

} // namespace

void keepLoopBuffers(ModuleOp module, const Runs &runs) {
  // A body's first argument may be the induction variable, and a terminator's
  // first operand the condition.
  auto visit = [&](Block &body, size_t arguments, size_t operands) {
    Operation *terminator = body.getTerminator();
    keepBuffers(terminator, terminator->getOpOperands().drop_front(operands),
                body.getArguments().drop_front(arguments), runs);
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
