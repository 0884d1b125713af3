// The run-time extents of tensors, and the checks that they agree.
#pragma once

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

namespace mlir::gpuprim {

/// Serves the ops of one block, in order. Each extent is computed once, from
/// where its tensor's shape comes from, so that it keeps no producer alive.
class Extents {
public:
  explicit Extents(MLIRContext *context) : builder(context) {}

  /// New ops go before `op`, and checks speak of it.
  void setUser(Operation *op);

  OpFoldResult get(Value tensor, int64_t dim);

  /// The value that `op`, the user, should give way to. That is its own result
  /// if it is the first to ask a foreign tensor, and null if its dim is
  /// unknown.
  Value resolve(tensor::DimOp op);

  Value materialize(OpFoldResult extent);

  /// Checks that `lhs` is `rhs`, or that `factor` divides `extent`. Static
  /// extents that fail are checked at run time all the same.
  void requireEqual(OpFoldResult lhs, OpFoldResult rhs, const Twine &rule);
  void requireMultiple(OpFoldResult extent, int64_t factor, const Twine &rule);

  OpFoldResult add(OpFoldResult lhs, OpFoldResult rhs);
  OpFoldResult divideUp(OpFoldResult extent, int64_t divisor);

private:
  using Key = PointerUnion<Attribute, Value>;

  OpFoldResult compute(Value tensor, int64_t dim);
  OpFoldResult computeUpstream(Operation *producer, int64_t dim);
  template <typename Op>
  OpFoldResult apply(OpFoldResult lhs, OpFoldResult rhs);

  OpBuilder builder;
  Operation *user = nullptr;
  DenseMap<std::pair<Value, int64_t>, OpFoldResult> known;
  DenseSet<std::pair<Key, Key>> equalities;
  DenseSet<std::pair<Key, int64_t>> multiples;
};

} // namespace mlir::gpuprim
