// What can be known of the host's memrefs: where they lie, and what they share.
#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

namespace mlir::gpuprim {

/// Whether `op` is a fused op, or the insertion that one writes through.
bool isLaunched(Operation *op);

/// The memref whose contents `tensor` can be read from directly, or null.
Value getBackingMemref(Value tensor);

/// The memref that bufferization may put a tensor of the host's ops in, or
/// null.
Value getDestinationOf(Value tensor);

/// The memref that `memref` is a view of, which may be itself.
Value getRootMemref(Value memref);

/// Memrefs with different roots are taken to be apart, as `restrict` promises.
bool mayOverlap(Value lhs, Value rhs);

/// Whether a kernel can address `memref` where it lies. `byDefault` answers for
/// one whose origin is not in sight.
bool isUsableInPlace(Value memref, bool byDefault);

/// The `gpuprim.alignment` that holds for the base address of a memref, or of a
/// tensor's buffer. Null for the default.
Attribute getBaseAlignment(Value value);

/// The tensor type that has the shape, strides and offset of `memref`.
RankedTensorType getTensorInPlace(MemRefType memref);

} // namespace mlir::gpuprim
