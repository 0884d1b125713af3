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

/// Checks that each result is short, has positive divisors, and does not
/// overflow on the iteration space.
::gpuprim::Status checkIndexMap(AffineMap map, ArrayRef<int64_t> space);

/// Looks for a value outside [0, extent) that `expr` takes where `set` holds.
/// The search is short, and needs a static space, so it may miss one.
std::optional<int64_t> findIndexOutside(AffineExpr expr, int64_t extent,
                                        IntegerSet set,
                                        ArrayRef<int64_t> space);

} // namespace mlir::gpuprim
