// The random bits of stochastic rounding.
#pragma once

#include "Expr.h"

namespace mlir::gpuprim {

/// Returns word number `index` (an i64) of the Philox4x32-10 stream whose key
/// is {seed, 0} and whose counter starts at 0.
Expr getRandomWord(Expr seed, Expr index);

} // namespace mlir::gpuprim
