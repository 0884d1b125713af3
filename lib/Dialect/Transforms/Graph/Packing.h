// The addresses of elements in tensors that hold nothing else, as affine
// expressions.
#pragma once

#include "gpuprim/Dialect/IR/TensorTypes.h"

#include "mlir/IR/AffineExpr.h"

namespace mlir::gpuprim {

/// Whether the tensor is static and has elements, and its bytes hold nothing
/// else.
bool isPacked(RankedTensorType type);

/// Whether the same bytes in both types are the same elements, renumbered.
bool holdSameElements(RankedTensorType lhs, RankedTensorType rhs);

/// For a type that `isPacked`. Each is the other's inverse.
AffineExpr getElementOffset(RankedTensorType type, ArrayRef<AffineExpr> index);
SmallVector<AffineExpr> getIndexAt(RankedTensorType type, AffineExpr offset);

} // namespace mlir::gpuprim
