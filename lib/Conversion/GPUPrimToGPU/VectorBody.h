// Runs a fused op's body on vectors.
#pragma once

#include "KernelBuilder.h"

namespace mlir::gpuprim {

/// Takes and returns elements as LaneMemory.h describes them. What is the same
/// in every lane stays a scalar, and an input is read where it is first used.
/// `getIndex` gives the value of the body's nth `gpuprim.index`.
SmallVector<Value> emitVectorBody(KernelBuilder &builder, Block &body,
                                  int64_t lanes,
                                  function_ref<Value(size_t)> getInput,
                                  function_ref<Value(size_t)> getIndex);

} // namespace mlir::gpuprim
