// Expansions of the `arith` and `math` ops that the formats do not share.
#include "Functions.h"
#include "FunctionsOfF64.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

namespace mlir::gpuprim {

namespace {

using Switch = TypeSwitch<Operation *, Expansion>;

/// Moves a truncated quotient one step up or down, if the exact one lies there.
Expr divideSigned(Expr lhs, Expr rhs, bool roundsUp) {
  Expr quotient = lhs.apply<arith::DivSIOp>(rhs);
  Expr isInexact = isUnequal(quotient * rhs, lhs);
  Expr signs = lhs ^ rhs;
  if (roundsUp)
    return select(isInexact & (signs >= 0), quotient + 1, quotient);
  return select(isInexact & (signs < 0), quotient - 1, quotient);
}

Expr divideUnsignedUp(Expr lhs, Expr rhs) {
  return select(isEqual(lhs, 0), 0, (lhs - 1).apply<arith::DivUIOp>(rhs) + 1);
}

Expr roundHalfAway(Expr x) {
  Expr whole = x.apply<math::TruncOp>();
  return select(abs(x - whole) >= 0.5, whole + copySign(1, x), whole);
}

/// An exponent above 2^24 loses its parity in f32, so the sign is set apart.
Expr powOfInteger(Expr base, Expr exponent) {
  Expr magnitude =
      pow(abs(base), exponent.castTo<arith::SIToFPOp>(base.getElementType()));
  return select(isEqual(exponent & 1, 0), magnitude, copySign(magnitude, base));
}

/// Wraps around. A negative power is truncated, so it is 0 but for 1 and -1.
Expr integerPower(Expr base, Expr exponent) {
  Expr power = select(isEqual(exponent & 1, 0), 1, base);
  Expr square = base;
  for (unsigned bit = 1; bit + 1 < base.getWidth(); ++bit) {
    square = square * square;
    power = select(isEqual((exponent >> bit) & 1, 0), power, power * square);
  }
  Expr isUnit = isEqual(base, 1) | isEqual(base, -1);
  return select((exponent >= 0) | isUnit, power, 0);
}

/// Models mostly square and cube, which needs no logarithm.
Expansion expandSmallPower(Expr base, Value exponent) {
  if (auto broadcast = exponent.getDefiningOp<vector::BroadcastOp>())
    exponent = broadcast.getSource();
  APInt integer;
  APFloat number(0.0);
  auto is = [&](int wanted) {
    return matchPattern(exponent, m_ConstantInt(&integer))
               ? integer == wanted
               : matchPattern(exponent, m_ConstantFloat(&number)) &&
                     number.isExactlyValue(wanted);
  };
  if (is(2))
    return base * base;
  if (is(3))
    return base * base * base;
  return std::nullopt;
}

Expansion expandAtAnyWidth(Operation *op, ArrayRef<Expr> operands) {
  Expr x = operands.front();
  Expr y = operands.back();
  if (isa<math::PowFOp, math::FPowIOp, math::IPowIOp>(op))
    if (Expansion product = expandSmallPower(x, y.getValue()))
      return product;
  return Switch(op)
      .Case([&](math::IPowIOp) { return integerPower(x, y); })
      .Case([&](arith::CeilDivSIOp) { return divideSigned(x, y, true); })
      .Case([&](arith::FloorDivSIOp) { return divideSigned(x, y, false); })
      .Case([&](arith::CeilDivUIOp) { return divideUnsignedUp(x, y); })
      .Case([&](math::RoundOp) { return roundHalfAway(x); })
      .Case([&](math::IsNaNOp) { return isNaN(x); })
      .Case([&](math::IsInfOp) { return isEqual(abs(x), infinity); })
      .Case([&](math::IsFiniteOp) { return abs(x) < infinity; })
      .Case([&](math::ClampFOp) {
        return x.apply<arith::MinimumFOp>(y).apply<arith::MaximumFOp>(
            operands[1]);
      })
      .Default(std::nullopt);
}

Expansion expandF32(Operation *op, Expr x, Expr y) {
  return Switch(op)
      .Case([&](math::ExpOp) { return exp(x, getAccuracy(op)); })
      .Case([&](math::Exp2Op) { return exp2(x, getAccuracy(op)); })
      .Case([&](math::ExpM1Op) { return expm1(x); })
      .Case([&](math::LogOp) { return log(x); })
      .Case([&](math::Log2Op) { return log2(x); })
      .Case([&](math::Log10Op) { return log(x) * std::numbers::log10e; })
      .Case([&](math::Log1pOp) { return log1p(x); })
      .Case([&](math::PowFOp) { return pow(x, y, getAccuracy(op)); })
      .Case([&](math::FPowIOp) { return powOfInteger(x, y); })
      .Case([&](math::TanhOp) { return tanh(x); })
      .Case([&](math::ErfOp) { return erf(x); })
      .Case([&](math::SinOp) { return sin(x); })
      .Case([&](math::CosOp) { return cos(x); })
      .Case([&](math::TanOp) { return tan(x); })
      .Case([&](math::AtanOp) { return atan2(x, 1); })
      .Case([&](math::Atan2Op) { return atan2(x, y); })
      .Case([&](math::AsinOp) { return asin(x); })
      .Case([&](math::AcosOp) { return acos(x); })
      .Case([&](math::SinhOp) { return sinh(x); })
      .Case([&](math::CoshOp) { return cosh(x); })
      .Case([&](math::AsinhOp) { return asinh(x); })
      .Case([&](math::AcoshOp) { return acosh(x); })
      .Case([&](math::AtanhOp) { return atanh(x); })
      .Case([&](math::CbrtOp) { return cbrt(x); })
      .Case([&](math::ErfcOp) { return erfc(x); })
      .Case([&](arith::DivFOp) -> Expansion {
        if (getAccuracy(op) == Accuracy::Full)
          return std::nullopt;
        return x * estimateReciprocal(y);
      })
      .Case([&](arith::RemFOp) { return fmod(x, y); })
      .Default(std::nullopt);
}

Expansion expandF64(Operation *op, Expr x) {
  return Switch(op)
      .Case([&](math::ExpOp) { return f64::exp(x); })
      .Case([&](math::LogOp) { return f64::log(x); })
      .Case([&](math::RsqrtOp) { return 1 / x.apply<math::SqrtOp>(); })
      .Case([&](math::TanhOp) { return f64::tanh(x); })
      .Default(std::nullopt);
}

} // namespace

Expansion expandUpstreamOp(ExprBuilder &builder, Operation *op) {
  auto operands = llvm::map_to_vector<3>(
      op->getOperands(), [&](Value operand) { return Expr(builder, operand); });
  if (Expansion expansion = expandAtAnyWidth(op, operands))
    return expansion;
  if (operands.front().getElementType().isF64())
    return expandF64(op, operands.front());
  if (!operands.front().getElementType().isF32())
    return std::nullopt;
  return expandF32(op, operands.front(), operands.back());
}

} // namespace mlir::gpuprim
