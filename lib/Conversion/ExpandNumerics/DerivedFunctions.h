// Functions of f32 that are built on the elementary ones. Each handles zeros,
// infinities and NaN as C's function of that name does.
#pragma once

#include "Expr.h"

namespace mlir::gpuprim {

Expr atan2(Expr y, Expr x);
Expr asin(Expr x);
Expr acos(Expr x);
Expr sinh(Expr x);
Expr cosh(Expr x);
Expr asinh(Expr x);
Expr acosh(Expr x);
Expr atanh(Expr x);
Expr cbrt(Expr x);
Expr erfc(Expr x);
/// Exact.
Expr fmod(Expr x, Expr y);

} // namespace mlir::gpuprim
