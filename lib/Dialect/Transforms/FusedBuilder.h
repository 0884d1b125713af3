// Builds a fused op body first, finding its inputs as the body reads them.
#pragma once

#include "gpuprim/Dialect/IR/FusedOps.h"

namespace mlir::gpuprim {

/// Inserts into the body of a fused op that does not exist yet.
class FusedBuilder : public ImplicitLocOpBuilder {
public:
  explicit FusedBuilder(Location loc);

  /// The element of `tensor` at `map`. Equal reads share one input, and a splat
  /// constant needs none.
  Value read(Value tensor, AffineMap map);

  /// The body's one constant of this value.
  Value getConstant(TypedAttr value);

  /// Creates the op before `anchor`, without what `values` do not depend on.
  /// The builder is spent afterwards.
  FusedOp finish(Operation *anchor, ValueRange outputs, ValueRange values);

private:
  Region body;
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  DenseMap<std::pair<Value, AffineMap>, Value> reads;
  DenseMap<Attribute, Value> constants;
};

/// A map from `rank` dims, with a symbol for each only if `results` use one.
AffineMap getIndexMap(int64_t rank, ArrayRef<AffineExpr> results,
                      MLIRContext *context);

/// The value of every element of `tensor`, if it is such a constant, or null.
TypedAttr getSplatValue(Value tensor);

/// The blocks under `root` that hold gpuprim's ops on tensors, inner ones
/// first.
SmallVector<Block *> getTensorBlocks(Operation *root);

/// Erases the ops of `block` that have no effect and no use, in one sweep.
void eraseDeadOps(Block &block);

} // namespace mlir::gpuprim
