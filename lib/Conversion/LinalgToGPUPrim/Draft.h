// A fused op in the making, which can still be given up.
#pragma once

#include "KernelLimits.h"
#include "Sizes.h"

#include "gpuprim/Dialect/IR/FusedOps.h"
#include "gpuprim/Layout/IndexExpr.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::gpuprim {

using Indices = SmallVector<AffineExpr>;
/// Expressions that are at least 0 where a condition holds.
using Constraints = SmallVector<AffineExpr>;

bool usesSymbols(AffineExpr expr);

/// Inserts into the body. Affine expressions are over the dims of the results,
/// and over the symbols that `getSize` and `getSigned` give.
class Draft : public ImplicitLocOpBuilder {
public:
  /// The op is to replace `results`, whose extents are `shape`.
  Draft(ValueRange results, ArrayRef<OpFoldResult> shape, Sizes &sizes);

  Sizes &getSizes() { return sizes; }
  Indices getDims();
  /// For an index that is not negative.
  AffineExpr getSize(OpFoldResult size);
  AffineExpr getSigned(OpFoldResult index);
  /// `expr`, with what is known of the ranges of its dims and symbols.
  ::gpuprim::IndexExpr analyze(AffineExpr expr) const;

  /// The element at `index`, which must exist wherever `where` holds.
  Value read(Value tensor, ArrayRef<AffineExpr> index,
             ArrayRef<AffineExpr> where = {});
  /// The element at `index`, or anything if the tensor has no such element.
  Value readIfPresent(Value tensor, ArrayRef<AffineExpr> index);
  /// The value of `expr`, as an i64.
  Value evaluate(AffineExpr expr);
  /// `inside` where the constraints hold, and else `outside`.
  Value choose(ArrayRef<AffineExpr> where, Value inside, Value outside);

  /// Ends the body with an element for each result.
  void yield(ValueRange elements);

  /// Whether a kernel can do what the ended body says.
  Status check(const KernelLimits &limits);

  /// Creates the op, and gives it the uses of the results.
  void commit();

private:
  struct Read {
    Value tensor;
    Indices index;
    Constraints where;
  };

  RankedTensorType getType() const { return getTensorType(results.front()); }
  AffineMap getMap(ArrayRef<AffineExpr> exprs) const;
  IntegerSet getSet(ArrayRef<AffineExpr> constraints) const;
  Constraints dropProven(ArrayRef<AffineExpr> constraints) const;
  bool isNeverRead(const Read &read);
  SmallVector<AffineExpr> dropUnusedSymbols();

  SmallVector<Value, 1> results;
  MixedShape shape;
  Sizes &sizes;
  Region body;
  /// One for each of the body's arguments.
  SmallVector<Read, 2> reads;
  SetVector<Value> symbols;
};

} // namespace mlir::gpuprim
