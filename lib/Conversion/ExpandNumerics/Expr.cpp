// Creates the op behind each operator of `Expr`.
#include "Expr.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::gpuprim {

using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace {

/// `lhs` as a value.
Expr anchor(Expr lhs, Expr rhs) { return lhs.isNumber() ? rhs.like(lhs) : lhs; }

bool isFloat(Expr x) { return isa<FloatType>(x.getElementType()); }

template <typename FloatOp, typename IntegerOp>
Expr combine(Expr lhs, Expr rhs) {
  lhs = anchor(lhs, rhs);
  return isFloat(lhs) ? lhs.apply<FloatOp>(rhs) : lhs.apply<IntegerOp>(rhs);
}

Expr compare(CmpFPredicate onFloats, CmpIPredicate onIntegers, Expr lhs,
             Expr rhs) {
  lhs = anchor(lhs, rhs);
  ExprBuilder &builder = lhs.getBuilder();
  Value left = lhs.getValue();
  Value right = lhs.like(rhs).getValue();
  if (isFloat(lhs))
    return {builder, arith::CmpFOp::create(builder, onFloats, left, right)};
  return {builder, arith::CmpIOp::create(builder, onIntegers, left, right)};
}

template <typename Op>
Expr allowEstimate(Expr x) {
  x.getValue().getDefiningOp<Op>().setFastmath(arith::FastMathFlags::afn);
  return x;
}

} // namespace

Value ExprBuilder::getConstant(Type type, double lane) {
  Type element = getElementTypeOrSelf(type);
  TypedAttr attribute;
  if (isa<FloatType>(element))
    attribute = getFloatAttr(element, lane);
  else
    attribute = getIntegerAttr(element, static_cast<int64_t>(lane));
  if (auto vector = dyn_cast<VectorType>(type))
    attribute = DenseElementsAttr::get(vector, attribute);
  Value &constant = constants[attribute];
  if (!constant) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(entry);
    constant = arith::ConstantOp::create(*this, attribute);
  }
  return constant;
}

Type Expr::getElementType() const { return getElementTypeOrSelf(value); }

Type Expr::getFloatType(unsigned width) const {
  if (width == 16)
    return builder->getF16Type();
  return width == 32 ? builder->getF32Type() : builder->getF64Type();
}

Expr Expr::like(Expr other) const {
  if (!other.isNumber())
    return other;
  return {*builder, builder->getConstant(value.getType(), other.number)};
}

Expr Expr::bits() const {
  return castTo<arith::BitcastOp>(builder->getIntegerType(getWidth()));
}

Expr Expr::asFloat() const {
  return castTo<arith::BitcastOp>(getFloatType(getWidth()));
}

Expr Expr::resize(unsigned width, bool isSigned) const {
  Type element = builder->getIntegerType(width);
  if (width < getWidth())
    return castTo<arith::TruncIOp>(element);
  return isSigned ? castTo<arith::ExtSIOp>(element)
                  : castTo<arith::ExtUIOp>(element);
}

Expr Expr::resizeFloat(unsigned width) const {
  return width < getWidth() ? castTo<arith::TruncFOp>(getFloatType(width))
                            : castTo<arith::ExtFOp>(getFloatType(width));
}

Expr operator+(Expr lhs, Expr rhs) {
  return combine<arith::AddFOp, arith::AddIOp>(lhs, rhs);
}

Expr operator-(Expr lhs, Expr rhs) {
  return combine<arith::SubFOp, arith::SubIOp>(lhs, rhs);
}

Expr operator*(Expr lhs, Expr rhs) {
  return combine<arith::MulFOp, arith::MulIOp>(lhs, rhs);
}

Expr operator/(Expr lhs, Expr rhs) {
  return anchor(lhs, rhs).apply<arith::DivFOp>(rhs);
}

Expr operator-(Expr x) { return x.apply<arith::NegFOp>(); }
Expr operator&(Expr lhs, Expr rhs) { return lhs.apply<arith::AndIOp>(rhs); }
Expr operator|(Expr lhs, Expr rhs) { return lhs.apply<arith::OrIOp>(rhs); }
Expr operator^(Expr lhs, Expr rhs) { return lhs.apply<arith::XOrIOp>(rhs); }
Expr operator<<(Expr lhs, Expr rhs) { return lhs.apply<arith::ShLIOp>(rhs); }
Expr operator>>(Expr lhs, Expr rhs) { return lhs.apply<arith::ShRUIOp>(rhs); }

Expr shiftRightSigned(Expr lhs, Expr rhs) {
  return lhs.apply<arith::ShRSIOp>(rhs);
}

Expr operator<(Expr lhs, Expr rhs) {
  return compare(CmpFPredicate::OLT, CmpIPredicate::slt, lhs, rhs);
}

Expr operator>(Expr lhs, Expr rhs) {
  return compare(CmpFPredicate::OGT, CmpIPredicate::sgt, lhs, rhs);
}

Expr operator>=(Expr lhs, Expr rhs) {
  return compare(CmpFPredicate::OGE, CmpIPredicate::sge, lhs, rhs);
}

Expr isEqual(Expr lhs, Expr rhs) {
  return compare(CmpFPredicate::OEQ, CmpIPredicate::eq, lhs, rhs);
}

Expr isUnequal(Expr lhs, Expr rhs) {
  return compare(CmpFPredicate::UNE, CmpIPredicate::ne, lhs, rhs);
}

Expr isNaN(Expr x) { return isUnequal(x, x); }

Expr select(Expr condition, Expr ifTrue, Expr ifFalse) {
  ifTrue = anchor(ifTrue, ifFalse);
  return condition.apply<arith::SelectOp>(ifTrue, ifTrue.like(ifFalse));
}

Expr abs(Expr x) { return x.apply<math::AbsFOp>(); }

Expr copySign(Expr magnitude, Expr sign) {
  return anchor(magnitude, sign).apply<math::CopySignOp>(sign);
}

Expr fma(Expr lhs, Expr rhs, Expr addend) {
  return anchor(lhs, rhs).apply<math::FmaOp>(rhs, addend);
}

Expr atMost(Expr x, double limit) { return x.apply<arith::MinimumFOp>(limit); }
Expr atLeast(Expr x, double limit) { return x.apply<arith::MaximumFOp>(limit); }
Expr minNumber(Expr lhs, Expr rhs) { return lhs.apply<arith::MinNumFOp>(rhs); }
Expr maxNumber(Expr lhs, Expr rhs) { return lhs.apply<arith::MaxNumFOp>(rhs); }

Expr polynomial(Expr x, std::initializer_list<double> coefficients) {
  ArrayRef<double> terms(coefficients);
  Expr sum = terms.back();
  for (double term : llvm::reverse(terms.drop_back()))
    sum = fma(x, sum, term);
  return sum;
}

Expr estimateExp2(Expr x) {
  return allowEstimate<math::Exp2Op>(x.apply<math::Exp2Op>());
}

Expr estimateReciprocal(Expr x) { return allowEstimate<arith::DivFOp>(1 / x); }

} // namespace mlir::gpuprim
