// Counts instructions as lib/Conversion/ExpandNumerics writes them, roughly.
#include "EstimateWork.h"

#include "gpuprim/Dialect/IR/KernelOps.h"
#include "gpuprim/Dialect/IR/ValueDims.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::gpuprim {

namespace {

/// An exact quotient, and the reciprocal from which many can follow.
constexpr int64_t kQuotient = 6;
constexpr int64_t kReciprocal = 14;
constexpr int64_t kFunction = 10;
constexpr int64_t kEstimate = 3;
constexpr int64_t kPower = 30;
/// A point among many that are merged at once.
constexpr int64_t kSummarizedPoint = 6;
/// To check keys, and make an address of them.
constexpr int64_t kKeyCheck = 8;

int64_t estimateOne(Operation &op) {
  using namespace arith;
  return TypeSwitch<Operation *, int64_t>(&op)
      .Case<ConstantOp, BitcastOp, ScalarOp, YieldOp, NegFOp, math::AbsFOp>(
          [](auto) { return 0; })
      .Case<DivFOp>([](auto) { return kQuotient; })
      .Case<DivSIOp, DivUIOp, RemSIOp, RemUIOp, FloorDivSIOp, RemFOp>(
          [](auto) { return 20; })
      .Case<TruncFOp>([](TruncFOp narrow) {
        return narrow.getType().getIntOrFloatBitWidth() < 16 ? 8 : 2;
      })
      .Case<math::FmaOp, math::RoundEvenOp, math::CopySignOp>(
          [](auto) { return 1; })
      .Case<math::PowFOp>([](auto) { return kPower; })
      .Case<ActivationOp>([](ActivationOp function) {
        using enum ActivationKind;
        if (llvm::is_contained({Relu, Linear, Clip, ClipV2, Round, Abs, Square},
                               function.getKind()))
          return int64_t{2};
        return function.getKind() == Pow ? kPower : kFunction;
      })
      .Case<ReduceOp>([](ReduceOp reduce) {
        return reduce.getSummary() ? kSummarizedPoint
                                   : estimateInstructions(*reduce.getBody());
      })
      .Case<math::ExpOp, math::Exp2Op>([](auto power) {
        return power->hasAttr(kernel_attr::estimate) ? kEstimate : kFunction;
      })
      .Default([](Operation *other) {
        return isa<math::MathDialect>(other->getDialect()) ? kFunction : 1;
      });
}

} // namespace

int64_t estimateInstructions(Block &block) {
  int64_t instructions = 0;
  for (Operation &op : block)
    instructions += estimateOne(op);
  return instructions;
}

std::map<uint64_t, int64_t> estimateWork(FusedOp op) {
  ValueDims dims(op);
  auto unite = [&](ValueRange values) {
    uint64_t used = 0;
    for (Value value : values)
      used |= dims.getDims(value);
    return used;
  };
  std::map<uint64_t, int64_t> work;
  for (Operation &inner : *op.getBody()) {
    if (inner.getNumResults() == 0)
      continue;
    uint64_t used = dims.getDims(inner.getResult(0));
    if (auto reduce = dyn_cast<ReduceOp>(inner))
      used |= unite(reduce.getValues());
    work[used] += estimateOne(inner);
    if (auto gather = dyn_cast<GatherOp>(inner))
      work[unite(gather.getKeys())] += kKeyCheck;
    if (auto divide = dyn_cast<arith::DivFOp>(inner))
      work[dims.getDims(divide.getRhs())] += kReciprocal;
  }
  std::erase_if(work, [](auto entry) { return entry.second == 0; });
  return work;
}

} // namespace mlir::gpuprim
