// Elementary functions of f32. Each handles zeros, infinities and NaN as C's
// function of that name does.
#pragma once

#include "Expr.h"

namespace mlir::gpuprim {

Expr exp(Expr x);
Expr exp2(Expr x);
Expr expm1(Expr x);
Expr log(Expr x);
Expr log2(Expr x);
Expr log1p(Expr x);
Expr pow(Expr base, Expr exponent);
Expr tanh(Expr x);
Expr erf(Expr x);
Expr sin(Expr x);
Expr cos(Expr x);
Expr tan(Expr x);

/// The chance that a standard normal variable exceeds `x`, for `x >= 0`.
Expr normalTail(Expr x);

} // namespace mlir::gpuprim
