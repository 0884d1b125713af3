// The ops that place tensors in buffers and launch kernels.
#pragma once

#include "gpuprim/Dialect/IR/Dialect.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::gpuprim {

/// Returns `memref<?xi8>`, the type of every buffer.
MemRefType getBufferType(MLIRContext *context);

} // namespace mlir::gpuprim

#define GET_OP_CLASSES
#include "gpuprim/Dialect/IR/HostOps.h.inc"
