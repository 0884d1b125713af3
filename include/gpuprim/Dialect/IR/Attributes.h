// The layout attribute, and what it says about tensor types.
#pragma once

#include "gpuprim/Dialect/IR/Dialect.h"
#include "gpuprim/Layout/Layout.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/TensorEncoding.h"

#define GET_ATTRDEF_CLASSES
#include "gpuprim/Dialect/IR/Attributes.h.inc"

namespace mlir::gpuprim {

using ::gpuprim::Layout;

bool isSupportedElementType(Type type);

/// The type that an element has inside a fused op.
Type getSignlessType(Type elementType);

/// Row-major for a tensor with no encoding.
Layout getLayout(RankedTensorType type);

/// A tensor type in `layout`. A row-major one gets no encoding.
RankedTensorType getTensorType(ArrayRef<int64_t> shape, Type elementType,
                               const Layout &layout);

/// Checks that `op` can read a tensor of this type, which messages call `role`.
LogicalResult verifySourceType(Operation *op, const Twine &role,
                               RankedTensorType type);

/// Checks that `op` can write a tensor of this type.
LogicalResult verifyDestinationType(Operation *op, RankedTensorType type);

} // namespace mlir::gpuprim
