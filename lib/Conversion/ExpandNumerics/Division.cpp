// Chooses a form for each division, and shares what depends on its divisor
// alone.
#include "Division.h"

#include "Functions.h"
#include "Quotients.h"
#include "Ranges.h"

#include "gpuprim/Dialect/IR/FusedOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/CSE.h"

namespace mlir::gpuprim {

namespace {

/// About how many instructions each part takes.
constexpr double quotientCost = 9;
constexpr double scalingCost = 7;
constexpr double refiningCost = 8;

/// The guess for how often a loop runs.
constexpr int64_t typicalTrips = 4;

Value skipBroadcast(Value value) {
  auto broadcast = value.getDefiningOp<vector::BroadcastOp>();
  return broadcast ? broadcast.getSource() : value;
}

bool roundsToInteger(Operation *op) {
  return isa<ConvertOp, arith::FPToSIOp, arith::FPToUIOp>(op) &&
         getElementTypeOrSelf(op->getResult(0)).isInteger();
}

/// Whether the users of `value` see at most the sign of a lane below 2^-30.
bool dropsTiny(Value value, int depth = 6) {
  return depth > 0 && llvm::all_of(value.getUsers(), [&](Operation *user) {
           using namespace arith;
           if (roundsToInteger(user) ||
               isa<math::RoundEvenOp, math::RoundOp, math::TruncOp>(user))
             return true;
           if (isa<TruncFOp, ConvertOp>(user))
             return isa<Float16Type, Float8E5M2Type, Float8E4M3FNType,
                        Float4E2M1FNType>(
                 getElementTypeOrSelf(user->getResult(0)));
           // A sum is its other term, or else still far below a half.
           if (isa<AddFOp, SubFOp>(user))
             return llvm::all_of(user->getUsers(), roundsToInteger);
           return isa<MinimumFOp, MaximumFOp, NegFOp, SelectOp, math::AbsFOp,
                      math::ClampFOp>(user) &&
                  dropsTiny(user->getResult(0), depth - 1);
         });
}

/// Whether each lane is a power of two, a zero, an infinity or NaN.
bool isPowerOfTwo(Value value) {
  if (APFloat number(0.0); matchPattern(value, m_ConstantFloat(&number)))
    return number.getExactInverse(nullptr);
  if (auto widen = value.getDefiningOp<arith::ExtFOp>())
    return isa<Float8E8M0FNUType>(getElementTypeOrSelf(widen.getIn()));
  auto cast = value.getDefiningOp<arith::BitcastOp>();
  if (!cast)
    return false;
  APInt operand;
  if (auto shift = cast.getIn().getDefiningOp<arith::ShLIOp>())
    return matchPattern(shift.getRhs(), m_ConstantInt(&operand)) &&
           operand.uge(23);
  auto mask = cast.getIn().getDefiningOp<arith::AndIOp>();
  return mask && matchPattern(mask.getRhs(), m_ConstantInt(&operand)) &&
         (operand & mantissaField) == 0;
}

/// Whether `value` has at most 16 digits, all between 2^-24 and 2^16.
bool isShort(Value value) {
  Operation *op = skipBroadcast(value).getDefiningOp();
  if (!isa_and_present<arith::ExtFOp, arith::SIToFPOp, arith::UIToFPOp>(op))
    return false;
  Type source = getElementTypeOrSelf(op->getOperand(0));
  return source.getIntOrFloatBitWidth() <= 16 &&
         !isa<BFloat16Type, Float8E8M0FNUType>(source);
}

/// A quotient by 16 digits is at least 2^-17 ulp from a tie, so an estimate of
/// the reciprocal will do.
bool hasFewDigits(Value value) {
  auto widen = value.getDefiningOp<arith::ExtFOp>();
  return isShort(value) ||
         (widen && getElementTypeOrSelf(widen.getIn()).isBF16());
}

/// Whether `divisor` lies between 2^-64 and 0.8 * 2^126, or else is NaN or
/// infinity. Most scales do: they are a clamped magnitude over a format's
/// largest number.
bool isModerate(Value divisor, Ranges &ranges) {
  NumberRange range = ranges.get(divisor);
  auto divide = divisor.getDefiningOp<arith::DivFOp>();
  return range.low >= 0x1p-64 &&
         (range.high <= 0x1p125 ||
          (divide && ranges.get(divide.getRhs()).low >= 5));
}

/// The outermost loop around `op` that `value` is defined outside of, or `op`.
Operation *findFirstNeed(Operation *op, Value value) {
  Operation *place = op;
  for (; op->getParentRegion() != value.getParentRegion();
       op = op->getParentOp())
    if (isa<scf::ForOp>(op->getParentOp()))
      place = op->getParentOp();
  return place;
}

class Divider {
public:
  Divider(ExprBuilder &builder, ArrayRef<arith::DivFOp> divisions,
          int64_t driverInstructions)
      : builder(builder),
        driverInstructions(static_cast<double>(driverInstructions)) {
    for (arith::DivFOp divide : divisions) {
      Value shared = skipBroadcast(divide.getRhs());
      APFloat constant(0.0);
      bool isConstant = matchPattern(shared, m_ConstantFloat(&constant));
      int64_t count =
          countLanesOf(divide) / (isConstant ? 1 : countLanesOf(shared));
      if (findFirstNeed(divide, shared) != divide)
        count *= typicalTrips;
      quotients[shared] += count;
    }
  }

  std::optional<Expr> shorten(arith::DivFOp divide) {
    builder.setInsertionPoint(divide);
    builder.setLoc(divide.getLoc());
    Expr x(builder, divide.getLhs());
    Expr y(builder, divide.getRhs());
    Value shared = skipBroadcast(divide.getRhs());
    APFloat constant(0.0);
    bool isConstant = matchPattern(shared, m_ConstantFloat(&constant));
    if (isConstant && isPowerOfTwo(shared))
      return x * (1 / constant.convertToDouble());
    if (isShort(divide.getLhs()) && isShort(shared))
      return divideShort(x, y,
                         spread(estimateReciprocal({builder, shared}), x));
    // A row's scale is such a quotient, and needs no branch.
    bool isUsual = isConstant && ranges.get(divide.getLhs()).low >= 0x1p-64 &&
                   ranges.get(shared).isWithin(0x1p-32, 0x1p32);
    if (!isUsual && getCost(shared) >= driverInstructions)
      return std::nullopt;
    if (isConstant)
      shared =
          builder.getConstant(builder.getF32Type(), constant.convertToDouble());
    if (isPowerOfTwo(shared)) {
      Divisor divisor = getDivisor(divide, shared, /*isScaled=*/true);
      return x * spread(*divisor.scale * divisor.reciprocal, x);
    }
    if (isUsual || dropsTiny(divide))
      return divideUnlessTiny(
          x, getDivisor(divide, shared, !isModerate(shared, ranges)));
    if (isa<VectorType>(shared.getType()) && quotients.lookup(shared) == 1)
      return divideInParts(x, y, hasFewDigits(shared));
    return divideExactly(x, {builder, shared},
                         getDivisor(divide, shared, /*isScaled=*/true));
  }

private:
  /// Of each quotient, in instructions.
  double getCost(Value shared) const {
    double once = scalingCost + (hasFewDigits(shared) ? 0 : refiningCost);
    return quotientCost +
           (once / static_cast<double>(quotients.lookup(shared)));
  }

  /// Prepares a divisor as late as loops allow, so that no load waits for it.
  Divisor getDivisor(Operation *user, Value shared, bool isScaled) {
    auto &prepared = isScaled ? scaled : moderate;
    for (Block *block = user->getBlock(); block;
         block = block->getParentOp()->getBlock())
      if (auto known = prepared.find({block, shared}); known != prepared.end())
        return known->second;
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(findFirstNeed(user, shared));
    Divisor divisor =
        isScaled ? prepareScaled({builder, shared}, hasFewDigits(shared))
                 : prepareModerate({builder, shared});
    prepared.try_emplace({builder.getInsertionBlock(), shared}, divisor);
    return divisor;
  }

  ExprBuilder &builder;
  double driverInstructions;
  Ranges ranges;
  /// How many quotients each lane of a divisor serves.
  DenseMap<Value, int64_t> quotients;
  DenseMap<std::pair<Block *, Value>, Divisor> scaled, moderate;
};

SmallVector<arith::DivFOp> findDivisions(Region &body) {
  SmallVector<arith::DivFOp> divisions;
  body.walk([&](arith::DivFOp divide) {
    if (getElementTypeOrSelf(divide).isF32() &&
        getAccuracy(divide) == Accuracy::Full)
      divisions.push_back(divide);
  });
  return divisions;
}

} // namespace

void shortenDivisions(ExprBuilder &builder, Region &body,
                      int64_t driverInstructions) {
  // Each copy of a fused op's body computes its divisor anew.
  if (findDivisions(body).size() > 1) {
    IRRewriter rewriter(body.getContext());
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, body.getParentOp());
  }
  SmallVector<arith::DivFOp> divisions = findDivisions(body);
  Divider divider(builder, divisions, driverInstructions);
  // One quotient may be another's divisor, so all stay until the end.
  SmallVector<std::pair<Operation *, Value>> shortened;
  for (arith::DivFOp divide : divisions)
    if (std::optional<Expr> quotient = divider.shorten(divide))
      shortened.emplace_back(divide, quotient->getValue());
  for (auto [divide, quotient] : shortened) {
    divide->getResult(0).replaceAllUsesWith(quotient);
    divide->erase();
  }
}

} // namespace mlir::gpuprim
