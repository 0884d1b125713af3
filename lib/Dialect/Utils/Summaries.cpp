// The formulas that merge summaries.
#include "gpuprim/Dialect/Utils/Summaries.h"

#include "gpuprim/Dialect/IR/KernelOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <numbers>

namespace mlir::gpuprim {

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Folds as it builds, so that a single point's ones and zeros cost nothing.
class SummaryArithmetic {
public:
  SummaryArithmetic(ImplicitLocOpBuilder &builder, Type type)
      : builder(builder), type(type) {}

  Value getNumber(double number) {
    TypedAttr value = builder.getFloatAttr(getElementTypeOrSelf(type), number);
    if (auto vector = dyn_cast<VectorType>(type))
      value = SplatElementsAttr::get(vector, value);
    return arith::ConstantOp::create(builder, value);
  }

  Summary mergeSquares(ArrayRef<Summary> parts) {
    Value count = sum(parts, [](const Summary &part) { return part[0]; });
    SmallVector<Product> totals;
    for (const Summary &part : parts)
      totals.emplace_back(part[0], part[1]);
    // Any pivot near the mean will do, so this need not be an exact quotient.
    Value pivot = estimate<arith::DivFOp>(
        sumProducts(totals), apply<arith::MaxNumFOp>(count, getNumber(1)));
    SmallVector<Summary> linears;
    SmallVector<Product> growths;
    for (const Summary &part : parts) {
      auto [linear, growth] = moveSquares(part, pivot);
      linears.push_back({linear});
      growths.push_back(growth);
    }
    return {count, pivot,
            sum(linears, [](const Summary &part) { return part[0]; }),
            add(sum(parts, [](const Summary &part) { return part[3]; }),
                sumProducts(growths))};
  }

  /// An infinite point makes the pivot infinite, and the distances NaN.
  Value getSum(ValueRange squares) {
    Value rest = arith::SelectOp::create(builder, isFinite(squares[2]),
                                         squares[2], getNumber(-0.0));
    return math::FmaOp::create(builder, squares[0], squares[1], rest);
  }

  Value getSquaresAbout(ValueRange part, Value pivot) {
    return multiplyAdd(moveSquares(part, pivot).second, part[3]);
  }

  Summary mergeExponentials(ArrayRef<Summary> parts) {
    Value largest = reduce<arith::MaximumFOp>(
        parts, [](const Summary &part) { return part[0]; });
    // Points that are all minus infinity must add 0 to their row, and not NaN.
    Value pivot = arith::SelectOp::create(builder, isFinite(largest), largest,
                                          getNumber(0));
    SmallVector<Product> terms;
    for (const Summary &part : parts)
      terms.emplace_back(part[1],
                         estimateExp(apply<arith::SubFOp>(part[0], pivot)));
    return {largest, sumProducts(terms)};
  }

  Summary mergeFirstLargest(ArrayRef<Summary> parts) {
    Value largest = reduce<arith::MaximumFOp>(
        parts, [](const Summary &part) { return part[0]; });
    Type labels = parts.front()[1].getType();
    Value none = createScalarOrSplatConstant(
        builder, builder.getLoc(), labels,
        APInt::getSignedMaxValue(
            getElementTypeOrSelf(labels).getIntOrFloatBitWidth()));
    auto labelIfLargest = [&](const Summary &part) -> Value {
      using enum arith::CmpFPredicate;
      Value isLargest = apply<arith::OrIOp>(
          arith::CmpFOp::create(builder, OEQ, part[0], largest),
          arith::CmpFOp::create(builder, UNO, part[0], part[0]));
      return arith::SelectOp::create(builder, isLargest, part[1], none);
    };
    return {largest, reduce<arith::MinSIOp>(parts, labelIfLargest)};
  }

  Value moveExponentials(ValueRange part, Value pivot) {
    return multiply(part[1], math::ExpOp::create(builder, apply<arith::SubFOp>(
                                                              part[0], pivot)));
  }

private:
  using Term = function_ref<Value(const Summary &)>;
  using Product = std::pair<Value, Value>;

  /// The new sum of distances, and what the sum of squares gains.
  std::pair<Value, Product> moveSquares(ValueRange part, Value pivot) {
    Value gap = apply<arith::SubFOp>(part[1], pivot);
    Value linear = multiplyAdd({part[0], gap}, part[2]);
    return {linear, {gap, add(part[2], linear)}};
  }

  /// It errs by about as much as the rounding of `t` does, and what it flushes
  /// is nothing beside a sum's largest term, which is 1.
  Value estimateExp(Value t) {
    if (!getElementTypeOrSelf(type).isF32())
      return math::ExpOp::create(builder, t);
    return estimate<math::Exp2Op>(multiply(t, getNumber(std::numbers::log2e)));
  }

  template <typename Op, typename... Values>
  Value estimate(Values... operands) {
    Op op = Op::create(builder, operands...);
    op->setAttr(kernel_attr::estimate, builder.getUnitAttr());
    return op;
  }

  Value multiplyAdd(Product product, Value term) {
    auto [lhs, rhs] = product;
    if (matchPattern(lhs, m_OneFloat()) || matchPattern(term, m_NegZeroFloat()))
      return add(multiply(lhs, rhs), term);
    return math::FmaOp::create(builder, lhs, rhs, term);
  }

  /// A tree, with short chains of multiply-adds for its leaves.
  Value sumProducts(ArrayRef<Product> products) {
    constexpr size_t longestChain = 8;
    if (products.size() > longestChain) {
      Value front = sumProducts(products.take_front(products.size() / 2));
      return add(front, sumProducts(products.drop_front(products.size() / 2)));
    }
    Value total = getNumber(-0.0);
    for (Product product : products)
      total = multiplyAdd(product, total);
    return total;
  }

  template <typename Op>
  Value apply(Value lhs, Value rhs) {
    return builder.createOrFold<Op>(lhs, rhs);
  }
  Value isFinite(Value x) {
    return arith::CmpFOp::create(builder, arith::CmpFPredicate::OLT,
                                 math::AbsFOp::create(builder, x),
                                 getNumber(kInfinity));
  }
  Value add(Value lhs, Value rhs) { return apply<arith::AddFOp>(lhs, rhs); }
  Value multiply(Value lhs, Value rhs) {
    return apply<arith::MulFOp>(lhs, rhs);
  }

  template <typename Op>
  Value reduce(ArrayRef<Summary> parts, Term getTerm) {
    if (parts.size() == 1)
      return getTerm(parts.front());
    Value front = reduce<Op>(parts.take_front(parts.size() / 2), getTerm);
    return apply<Op>(front,
                     reduce<Op>(parts.drop_front(parts.size() / 2), getTerm));
  }
  Value sum(ArrayRef<Summary> parts, Term getTerm) {
    return reduce<arith::AddFOp>(parts, getTerm);
  }

  ImplicitLocOpBuilder &builder;
  Type type;
};

} // namespace

Summary summarizePoint(ImplicitLocOpBuilder &builder, StringRef kind, Value x,
                       ValueRange nothing) {
  Value one = SummaryArithmetic(builder, x.getType()).getNumber(1);
  if (kind == kExponentials)
    return {x, one};
  return {one, x, nothing[2], nothing[3]};
}

Summary summarizeNothing(ImplicitLocOpBuilder &builder, StringRef kind,
                         Type type) {
  SummaryArithmetic arithmetic(builder, type);
  Value zero = arithmetic.getNumber(-0.0);
  if (kind == kExponentials)
    return {arithmetic.getNumber(-kInfinity), zero};
  return Summary(4, zero);
}

Summary mergeSummaries(ImplicitLocOpBuilder &builder, StringRef kind,
                       ArrayRef<Summary> parts) {
  SummaryArithmetic arithmetic(builder, parts.front().front().getType());
  if (kind == kFirstLargest)
    return arithmetic.mergeFirstLargest(parts);
  return kind == kExponentials ? arithmetic.mergeExponentials(parts)
                               : arithmetic.mergeSquares(parts);
}

Value getPlainSum(ImplicitLocOpBuilder &builder, ValueRange squares) {
  return SummaryArithmetic(builder, squares.front().getType()).getSum(squares);
}

Value getShiftedSum(ImplicitLocOpBuilder &builder, StringRef kind,
                    ValueRange summary, Value shift) {
  SummaryArithmetic arithmetic(builder, shift.getType());
  if (kind == kExponentials)
    return arithmetic.moveExponentials(summary, shift);
  // Rounding may leave a little less than nothing.
  Value squares = arithmetic.getSquaresAbout(summary, shift);
  return arith::MaximumFOp::create(builder, squares, arithmetic.getNumber(0));
}

} // namespace mlir::gpuprim
