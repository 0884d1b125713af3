// Follows the host's arithmetic back to the sizes that a caller chooses.
#include "TypicalSizes.h"

#include "DescribeProblem.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

namespace mlir::gpuprim {

namespace {

/// Enough for a row that is cut twice. A deeper size counts as free.
constexpr int kMaxDepth = 8;
constexpr auto kLarge = static_cast<double>(::gpuprim::Problem::largePoints);

SmallVector<Value> listRunTimeExtents(FusedOp op) {
  return decomposeMixedValues(getDomainSizes(op)).second;
}

} // namespace

TypicalSizes::TypicalSizes(Block &block) {
  equalSizes.learn(block);
  for (FusedOp op : block.getOps<FusedOp>()) {
    SetVector<Value> free = listFreeSizes(op);
    if (free.size() != 1)
      continue;
    double &least = leastLarge.try_emplace(free.front(), kLarge).first->second;
    least = std::min(least, findLargeSize(op));
  }
}

Operation *TypicalSizes::findFormula(Value size, int depth) const {
  using namespace arith;
  for (Value same : {size, equalSizes.getRepresentative(size)})
    if (Operation *op = same.getDefiningOp();
        isa_and_present<ConstantOp>(op) ||
        (depth < kMaxDepth &&
         isa_and_present<MulIOp, DivSIOp, CeilDivSIOp, MinSIOp, MaxSIOp>(op)))
      return op;
  return nullptr;
}

double TypicalSizes::evaluate(Value size, double free, int depth) const {
  using namespace arith;
  Operation *op = findFormula(size, depth);
  if (!op)
    return free;
  auto of = [&](unsigned operand) {
    return evaluate(op->getOperand(operand), free, depth + 1);
  };
  double value =
      TypeSwitch<Operation *, double>(op)
          .Case([&](MulIOp) { return of(0) * of(1); })
          .Case([&](DivSIOp) { return std::floor(of(0) / of(1)); })
          .Case([&](CeilDivSIOp) { return std::ceil(of(0) / of(1)); })
          .Case([&](MinSIOp) { return std::min(of(0), of(1)); })
          .Case([&](MaxSIOp) { return std::max(of(0), of(1)); })
          .Default([](Operation *constant) {
            return static_cast<double>(
                getConstantIntValue(constant->getResult(0)).value_or(1));
          });
  return std::clamp(value, 1.0, 2 * kLarge);
}

void TypicalSizes::collectFree(Value size, SetVector<Value> &found,
                               int depth) const {
  Operation *op = findFormula(size, depth);
  if (!op) {
    found.insert(equalSizes.getRepresentative(size));
    return;
  }
  for (Value operand : op->getOperands())
    collectFree(operand, found, depth + 1);
}

SetVector<Value> TypicalSizes::listFreeSizes(FusedOp op) const {
  SetVector<Value> free;
  for (Value extent : listRunTimeExtents(op))
    collectFree(extent, free);
  return free;
}

double TypicalSizes::findLargeSize(FusedOp op) const {
  double known = 1;
  for (int64_t extent : op.getIterationType().getShape())
    known *= static_cast<double>(std::max<int64_t>(extent, 1));
  SmallVector<Value> extents = listRunTimeExtents(op);
  auto countPoints = [&](double free) {
    double points = known;
    for (Value extent : extents)
      points *= evaluate(extent, free);
    return points;
  };
  double free = 2;
  while (free < kLarge && countPoints(free) < kLarge)
    free += std::floor(free / 2);
  return free;
}

std::vector<int64_t> TypicalSizes::guess(FusedOp op,
                                         ArrayRef<Value> sizes) const {
  SetVector<Value> free = listFreeSizes(op);
  if (free.empty())
    return {};
  double own = findLargeSize(op);
  double chosen = free.size() == 1 ? leastLarge.lookup_or(free[0], own) : own;
  if (chosen >= own && llvm::none_of(listRunTimeExtents(op), [&](Value extent) {
        return findFormula(extent, 0);
      }))
    return {};
  std::vector<int64_t> typical;
  for (Value size : sizes)
    typical.push_back(static_cast<int64_t>(evaluate(size, chosen)));
  return typical;
}

} // namespace mlir::gpuprim
