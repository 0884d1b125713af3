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

/// A memref that is no view, or a global's name. Different ones are taken to be
/// apart, as `restrict` promises.
using MemoryOrigin = PointerUnion<Value, Attribute>;

/// All that `memref` may be a view of, which may be itself.
SmallVector<MemoryOrigin> getOrigins(Value memref);

/// For memrefs that share an origin.
bool mayOverlap(Value lhs, Value rhs);

/// Whether a kernel can address `memref` where it lies. `byDefault` answers for
/// one whose origin is not in sight.
bool isUsableInPlace(Value memref, bool byDefault);

/// The `gpuprim.alignment` that holds for the base address of a memref, or of a
/// tensor's buffer. Null if it has no origin.
Attribute getBaseAlignment(Value value);

/// The tensor type that has the shape, strides and offset of `memref`.
RankedTensorType getTensorInPlace(MemRefType memref);

} // namespace mlir::gpuprim
