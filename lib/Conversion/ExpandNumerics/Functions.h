// Functions as integer and f32 code. Each that has a namesake in C handles
// zeros, infinities and NaN as that does.
#pragma once

#include "Expr.h"

#include "gpuprim/Dialect/IR/Enums.h"

#include <optional>

namespace mlir::gpuprim {

/// An estimate e^t errs by up to about |t| ulp more, which a float of 16 bits
/// does not notice.
enum class Accuracy : uint8_t { Full, Estimate };

Accuracy getAccuracy(Operation *op);

Expr exp(Expr x, Accuracy accuracy = Accuracy::Full);
/// An estimate also flushes subnormal results.
Expr exp2(Expr x, Accuracy accuracy = Accuracy::Full);
Expr expm1(Expr x);
Expr log(Expr x);
Expr log2(Expr x);
Expr log1p(Expr x);
Expr pow(Expr base, Expr exponent, Accuracy accuracy = Accuracy::Full);
Expr tanh(Expr x);
Expr erf(Expr x);
Expr sin(Expr x);
Expr cos(Expr x);
Expr tan(Expr x);

/// The chance that a standard normal variable exceeds `x`, for `x >= 0`.
Expr normalTail(Expr x);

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

/// The functions of `gpuprim.eltwise`.
Expr activate(ActivationKind kind, Expr x, double alpha, double beta,
              Accuracy accuracy);

/// Returns word number `index` (an i64) of the Philox4x32-10 stream whose key
/// is {seed, 0} and whose counter starts at 0.
Expr getRandomWord(Expr seed, Expr index);

/// Portable code for an op. None if it needs no expansion, or has none.
using Expansion = std::optional<Expr>;

/// The types of `op` are native.
Expansion expandUpstreamOp(ExprBuilder &builder, Operation *op);

} // namespace mlir::gpuprim
