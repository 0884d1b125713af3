// Finds sums of shifted squares and exponentials, and replaces them.
#include "ShiftedSums.h"

#include "gpuprim/Dialect/IR/IndexRules.h"
#include "gpuprim/Dialect/IR/ValueDims.h"
#include "gpuprim/Dialect/Utils/Summaries.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

namespace mlir::gpuprim {

namespace {

/// Whether `reduce` combines one value by one of `Ops`, and nothing else.
template <typename... Ops>
bool combinesBy(ReduceOp reduce) {
  Block &body = *reduce.getBody();
  Operation *op = body.back().getOperand(0).getDefiningOp();
  return reduce.getValues().size() == 1 && !reduce->use_empty() &&
         isa_and_present<Ops...>(op) &&
         op->getOperand(0) != op->getOperand(1) &&
         llvm::all_of(op->getOperands(), llvm::IsaPred<BlockArgument>);
}

/// Whether `value` is infinite or NaN whenever `sum` is, as a mean is. Only
/// then does a part with no finite pivot give what its points would.
bool followsSum(Value value, ReduceOp sum, const ValueDims &dims) {
  while (value != sum.getResult(0)) {
    Operation *op = value.getDefiningOp();
    if (!isa_and_present<arith::AddFOp, arith::MulFOp, arith::DivFOp,
                         arith::ExtFOp, arith::TruncFOp>(op))
      return false;
    bool isSecond = isa<arith::AddFOp, arith::MulFOp>(op) &&
                    dims.getDepth(op->getOperand(0)) == 0;
    value = op->getOperand(isSecond ? 1 : 0);
  }
  return true;
}

struct ShiftedSum {
  ReduceOp sum;
  StringRef kind;
  /// The element less its shift.
  arith::SubFOp difference;
  /// The sum or the maximum of `element`.
  ReduceOp first;
};

std::optional<ShiftedSum> matchShiftedSum(ReduceOp sum, const ValueDims &dims) {
  if (!combinesBy<arith::AddFOp>(sum) ||
      !matchPattern(sum.getInits()[0], m_AnyZeroFloat()))
    return std::nullopt;
  Operation *term = sum.getValues()[0].getDefiningOp();
  bool isSquare = isa_and_present<arith::MulFOp>(term) &&
                  term->getOperand(0) == term->getOperand(1);
  if (!isSquare && !isa_and_present<math::ExpOp>(term))
    return std::nullopt;
  auto difference = term->getOperand(0).getDefiningOp<arith::SubFOp>();
  if (!difference)
    return std::nullopt;
  Value element = difference.getLhs();
  Value shift = difference.getRhs();
  if (dims.getDepth(element) != 0 || dims.getDepth(shift) != 1 ||
      !dims.isPerRow(shift))
    return std::nullopt;
  for (Operation *user : element.getUsers()) {
    auto first = dyn_cast<ReduceOp>(user);
    if (!first || first.getValues()[0] != element ||
        dims.getDepth(first.getResult(0)) != 1 || !first->isBeforeInBlock(sum))
      continue;
    if (isSquare
            ? combinesBy<arith::AddFOp>(first) && followsSum(shift, first, dims)
            : combinesBy<arith::MaximumFOp, arith::MaxNumFOp>(first))
      return ShiftedSum{sum, isSquare ? kSquares : kExponentials, difference,
                        first};
  }
  return std::nullopt;
}

/// Whether a row has any points. Null if each has.
Value emitHasPoints(ImplicitLocOpBuilder &builder, FusedOp op) {
  RankedTensorType domain = op.getIterationType();
  SmallVector<AffineExpr> margins;
  for (int64_t dim : op.getReducedDims())
    if (domain.getDimSize(dim) <= 0)
      margins.push_back(builder.getAffineSymbolExpr(dim) - 1);
  if (margins.empty())
    return {};
  return InsideOp::create(
      builder, builder.getI1Type(),
      IntegerSetAttr::get(getIndexSet(domain.getRank(), margins,
                                      SmallVector<bool>(margins.size()))));
}

void summarize(FusedOp op, ShiftedSum shifted) {
  auto [sum, kind, difference, first] = shifted;
  Value element = difference.getLhs();
  ImplicitLocOpBuilder builder(sum.getLoc(), first);
  Summary nothing = summarizeNothing(builder, kind, element.getType());
  Summary point = summarizePoint(builder, kind, element, nothing);
  auto summary = ReduceOp::create(builder, point, nothing);
  summary.setSummary(kind);
  builder.setInsertionPointToEnd(summary.getBody());
  ValueRange both = summary.getBody()->getArguments();
  YieldOp::create(builder, mergeSummaries(builder, kind,
                                          {both.take_front(point.size()),
                                           both.drop_front(point.size())}));

  builder.setInsertionPoint(sum);
  Value total =
      getShiftedSum(builder, kind, summary.getResults(), difference.getRhs());
  if (Value hasPoints = emitHasPoints(builder, op))
    total =
        arith::SelectOp::create(builder, hasPoints, total, sum.getInits()[0]);
  sum.getResult(0).replaceAllUsesWith(total);
  if (combinesBy<arith::MaximumFOp>(first))
    first.getResult(0).replaceAllUsesWith(summary.getResult(0));
  // The summary's sum is inexact even for integers, so it serves only a mean.
  builder.setInsertionPointAfter(summary);
  if (kind == kSquares && first->hasOneUse())
    first.getResult(0).replaceAllUsesWith(
        getPlainSum(builder, summary.getResults()));
}

} // namespace

void summarizeShiftedSums(FusedOp op) {
  ValueDims dims(op);
  SmallVector<ShiftedSum> sums;
  for (auto reduce : op.getBody()->getOps<ReduceOp>()) {
    if (reduce->use_empty() || dims.getDepth(reduce.getResult(0)) != 2)
      continue;
    std::optional<ShiftedSum> sum = matchShiftedSum(reduce, dims);
    if (!sum)
      return;
    sums.push_back(*sum);
  }
  for (ShiftedSum sum : sums)
    summarize(op, sum);
  for (Operation &inner :
       llvm::make_early_inc_range(llvm::reverse(*op.getBody())))
    if (isOpTriviallyDead(&inner))
      inner.erase();
}

} // namespace mlir::gpuprim
