// Expansions of the `arith` and `math` ops that the formats do not share.
#pragma once

#include "Expr.h"

#include <optional>

namespace mlir::gpuprim {

/// Returns portable code for `op`, whose types are native. Returns nothing if
/// the op needs no expansion, or has none.
std::optional<Expr> expandUpstreamOp(ExprBuilder &builder, Operation *op);

} // namespace mlir::gpuprim
