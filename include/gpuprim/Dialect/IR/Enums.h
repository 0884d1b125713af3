// The functions that `binary`, `eltwise` and `activation` compute.
#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpImplementation.h"

#include "gpuprim/Dialect/IR/Enums.h.inc"

namespace mlir::gpuprim {

/// Checks that `alpha` and `beta` suit the function that `op` computes.
LogicalResult verifyActivation(Operation *op, ActivationKind kind, float alpha,
                               float beta);

} // namespace mlir::gpuprim
