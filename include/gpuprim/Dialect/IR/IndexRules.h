// What the maps and sets of a fused op must obey, checked in bounded time.
#pragma once

#include "gpuprim/Support/Result.h"

#include "mlir/IR/AffineMap.h"
#include "mlir/IR/IntegerSet.h"

#include <optional>

namespace mlir::gpuprim {

/// The most nodes in one expression, and the most constraints in one set.
inline constexpr int64_t kMaxIndexNodes = 1024;

/// Passes stop composing here, which leaves room to put bounds on the result.
inline constexpr int64_t kMaxComposedNodes = kMaxIndexNodes / 2;

/// Counts operators and operands, and a product of sums as if multiplied out.
/// It stops somewhere past `kMaxIndexNodes`.
int64_t countIndexNodes(AffineExpr expr);

/// Whether `map` divides by a constant that no fused op's map may.
bool hasNonPositiveDivisor(AffineMap map);

/// Checks that each result is short, has positive divisors, and does not
/// overflow on the iteration space.
::gpuprim::Status checkIndexMap(AffineMap map, ArrayRef<int64_t> space);

struct IndexOutside {
  size_t dim;
  int64_t index;
};

/// Looks for an index outside `shape` that `map` gives where `set` holds. It
/// passes over what depends on a `?` of `space`, and may miss one if over 6
/// dims and divisions are involved.
std::optional<IndexOutside> findIndexOutside(AffineMap map,
                                             ArrayRef<int64_t> shape,
                                             IntegerSet set,
                                             ArrayRef<int64_t> space);

} // namespace mlir::gpuprim
