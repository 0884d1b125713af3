// The bridge between affine maps, which the IR holds, and index expressions.
#pragma once

#include "gpuprim/Layout/IndexExpr.h"
#include "mlir/IR/AffineMap.h"
#include "mlir/IR/IntegerSet.h"

namespace mlir::gpuprim {

/// Returns `expr` with dim i replaced by `dims[i]` and symbol i by
/// `symbols[i]`.
::gpuprim::IndexExpr toIndexExpr(AffineExpr expr,
                                 ArrayRef<::gpuprim::IndexExpr> dims,
                                 ArrayRef<::gpuprim::IndexExpr> symbols);

/// Returns 1 where `set` holds, and else 0.
::gpuprim::IndexExpr toCondition(IntegerSet set,
                                 ArrayRef<::gpuprim::IndexExpr> dims,
                                 ArrayRef<::gpuprim::IndexExpr> symbols);

/// Simplifies `map` over an iteration space of `shape`, which may have dynamic
/// extents. Its symbols are as in a fused op.
AffineMap simplifyIndexMap(AffineMap map, ArrayRef<int64_t> shape);

/// The same for a set. Returns null if it always holds, and the canonical empty
/// set if it plainly never does.
IntegerSet simplifyIndexSet(IntegerSet set, ArrayRef<int64_t> shape);

} // namespace mlir::gpuprim
