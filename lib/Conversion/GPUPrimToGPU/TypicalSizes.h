// Guesses run-time sizes for the planner, so that they agree with one another.
//
// A split row's chunks follow from its length, and an op on each row's result
// is never as large as the op on the rows.
#pragma once

#include "gpuprim/Dialect/IR/FusedOps.h"
#include "gpuprim/Dialect/Sizes/SizeTable.h"

namespace mlir::gpuprim {

class TypicalSizes {
public:
  /// The fused ops of `block` must read only views.
  explicit TypicalSizes(Block &block);

  /// A value for each of `sizes`, when `op` runs. Empty if the planner's own
  /// guess, one large value for all, will do.
  std::vector<int64_t> guess(FusedOp op, ArrayRef<Value> sizes) const;

private:
  /// The op that computes `size`, if it is worth following.
  Operation *findFormula(Value size, int depth) const;
  /// With `free` for each size that follows from no other.
  double evaluate(Value size, double free, int depth = 0) const;
  void collectFree(Value size, SetVector<Value> &found, int depth = 0) const;
  SetVector<Value> listFreeSizes(FusedOp op) const;
  /// The value of its free sizes that makes `op` large.
  double findLargeSize(FusedOp op) const;

  SizeTable equalSizes;
  /// For each size that is some op's only free one, the least value that makes
  /// such an op large.
  DenseMap<Value, double> leastLarge;
};

} // namespace mlir::gpuprim
