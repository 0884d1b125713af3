// Converts tensors between the form that the host holds and gpuprim's.
#pragma once

#include "mlir/IR/Builders.h"

namespace mlir::gpuprim {

/// Upstream gives each 4-bit element a byte, where gpuprim packs two in one.
Type getHostElementType(Type element);
RankedTensorType getHostTensorType(RankedTensorType type);

/// Copies between two forms of a tensor, by an op that fusion can absorb.
Value emitAdapter(ImplicitLocOpBuilder &builder, Value source,
                  Value destination);

/// A result ends at its last element, but a later `to_physical` may show the
/// gap that follows. Returns a tensor that holds that gap too.
Value withLastGap(ImplicitLocOpBuilder &builder, Value tensor);

} // namespace mlir::gpuprim
