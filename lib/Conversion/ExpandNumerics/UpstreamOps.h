// Expansions of the `arith` and `math` ops that the formats do not share.
#pragma once

#include "Expr.h"

#include <optional>

namespace mlir::gpuprim {

/// Portable code for an op. None if it needs no expansion, or has none.
using Expansion = std::optional<Expr>;

/// The types of `op` are native.
Expansion expandUpstreamOp(ExprBuilder &builder, Operation *op);

} // namespace mlir::gpuprim
