// Restates a producer's maps over the index of the fused op that absorbs it.
#pragma once

#include "gpuprim/Dialect/IR/FusedOps.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::gpuprim {

class MapComposer {
public:
  /// Learns which dynamic extents are equal from the checks in `block`.
  explicit MapComposer(Block &block);

  /// Returns `map`, a map of `producer`, over the index of `root`, which needs
  /// the producer's element at `position`. Returns null if that takes an extent
  /// that `root` lacks, or would be too costly to evaluate for each element.
  AffineMap compose(AffineMap map, FusedOp producer, AffineMap position,
                    FusedOp root) const;

private:
  /// A dim of a tensor, an index value and -1, or null and a constant.
  using Extent = std::pair<Value, int64_t>;

  static Extent identify(Value extent);
  Extent identify(Value tensor, int64_t dim) const;
  AffineExpr findExtent(FusedOp producer, int64_t dim, FusedOp root) const;

  llvm::EquivalenceClasses<Extent> equal;
  /// For each fused result, the tensor that its chain of destinations starts
  /// at.
  DenseMap<Value, Value> origins;
};

/// Lets the readers of a free op read the fused op behind it, where the free op
/// only renumbers elements. They can then be fused like any neighbours.
void bypassReshapes(Block &block);

} // namespace mlir::gpuprim
