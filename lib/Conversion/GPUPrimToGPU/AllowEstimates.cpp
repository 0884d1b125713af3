// Follows an exponential's relative error through a body.
#include "AllowEstimates.h"

#include "gpuprim/Dialect/IR/KernelOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

namespace mlir::gpuprim {

namespace {

/// An estimate errs by under 2^-16, and a result may by 2^-14.
constexpr int kMostPaths = 4;
constexpr int kLongestPath = 6;

bool isSumFromZero(ReduceOp reduce) {
  auto add = reduce.getBody()->back().getOperand(0).getDefiningOp();
  return reduce.getNumResults() == 1 && isa_and_present<arith::AddFOp>(add) &&
         llvm::all_of(add->getOperands(), llvm::IsaPred<BlockArgument>) &&
         matchPattern(reduce.getInits()[0], m_AnyZeroFloat());
}

/// Counts the ways in which the error of `value` reaches a rounding to 16 bits.
/// Any other fate counts as too many.
int countPaths(Value value, int depth = 0) {
  int paths = 0;
  for (Operation *user : value.getUsers()) {
    // Only terms of one sign keep their relative error in a sum.
    auto reduce = dyn_cast<ReduceOp>(user);
    bool keepsError = isa<arith::MulFOp, arith::DivFOp>(user) ||
                      (depth == 0 && reduce && isSumFromZero(reduce));
    if (isa<arith::TruncFOp, ConvertOp>(user) &&
        isa<Float16Type, BFloat16Type>(user->getResult(0).getType()))
      ++paths;
    else if (keepsError && depth < kLongestPath)
      paths += countPaths(user->getResult(0), depth + 1);
    else
      return kMostPaths + 1;
    if (paths > kMostPaths)
      break;
  }
  return paths;
}

} // namespace

void allowEstimates(FusedOp op) {
  // A result could be the product of all of them.
  int budget = kMostPaths;
  for (auto exp : op.getBody()->getOps<math::ExpOp>()) {
    int paths = countPaths(exp);
    if (paths > budget || !exp.getType().isF32())
      continue;
    budget -= paths;
    exp->setAttr(kernel_attr::estimate, UnitAttr::get(op.getContext()));
  }
}

} // namespace mlir::gpuprim
