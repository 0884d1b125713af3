// The functions of `gpuprim.eltwise`.
#pragma once

#include "Expr.h"

#include "gpuprim/Dialect/IR/Enums.h"

namespace mlir::gpuprim {

Expr activate(ActivationKind kind, Expr x, double alpha, double beta);

} // namespace mlir::gpuprim
