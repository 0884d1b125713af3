// The planner's symbols, and the host's values that they stand for.
#pragma once

#include "Emit/SizeArithmetic.h"

#include "gpuprim/Dialect/Sizes/SizeTable.h"
#include "gpuprim/Planner/Problem.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::gpuprim {

/// Gives the planner a symbol for each run-time size. Equal sizes share one.
class HostSymbols : public SizeArithmetic {
public:
  HostSymbols(ImplicitLocOpBuilder &builder, const SizeTable &equalSizes)
      : SizeArithmetic(builder, builder.getIndexType()),
        equalSizes(equalSizes) {}

  /// The symbol that stands for `value`, which is at least `lowest` whenever a
  /// kernel runs. A constant stands for itself.
  IndexExpr getSymbol(Value value, int64_t lowest);

  /// `operand` comes from a `gpuprim.view`. Its `?` extents are taken to be
  /// above 0, except those that `mayBeEmpty` picks.
  ::gpuprim::PlacedTensor describe(Value operand,
                                   function_ref<bool(int64_t)> mayBeEmpty);

  /// What each symbol stands for, by its id.
  SmallVector<Value> listValues() const;

  /// Call this for each op: it may run while a size that an earlier op took to
  /// be positive is 0.
  void forgetBounds() { bounds.clear(); }

  /// Makes the launch fail with `message` unless `condition` holds.
  void require(const IndexExpr &condition, const Twine &message);

private:
  Value emitSymbol(const ::gpuprim::Atom &symbol) override;

  const SizeTable &equalSizes;
  /// In the order of their ids.
  llvm::MapVector<std::pair<Value, int64_t>, IndexExpr> symbols;
  DenseMap<Value, int64_t> bounds;
};

} // namespace mlir::gpuprim
