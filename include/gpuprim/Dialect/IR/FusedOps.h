// The one op that every primitive becomes, and the scalar ops of its body.
#pragma once

#include "gpuprim/Dialect/IR/Enums.h"
#include "gpuprim/Dialect/IR/TensorTypes.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::gpuprim {

/// `elementType`, in the shape of `type` if that is a vector.
Type withElementType(Type type, Type elementType);

/// The map whose results are the constraints of `set`.
AffineMap getConstraintMap(IntegerSet set);

} // namespace mlir::gpuprim

#define GET_OP_CLASSES
#include "gpuprim/Dialect/IR/FusedOps.h.inc"
