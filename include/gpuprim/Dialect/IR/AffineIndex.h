// The bridge between affine maps, which the IR holds, and index expressions.
#pragma once

#include "gpuprim/Layout/IndexExpr.h"
#include "mlir/IR/AffineMap.h"

namespace mlir::gpuprim {

/// Returns `expr` with dim i replaced by `dims[i]` and symbol i by
/// `symbols[i]`.
::gpuprim::IndexExpr toIndexExpr(AffineExpr expr,
                                 ArrayRef<::gpuprim::IndexExpr> dims,
                                 ArrayRef<::gpuprim::IndexExpr> symbols);

/// Simplifies `map` over an iteration space of `shape`, which may have dynamic
/// extents. Symbol i, if the map has symbols, is the extent of dim i.
AffineMap simplifyIndexMap(AffineMap map, ArrayRef<int64_t> shape);

} // namespace mlir::gpuprim
