// The run-time extents of tensors, and the checks that they agree.
#include "Extents.h"

#include "gpuprim/Dialect/IR/FusedOps.h"
#include "gpuprim/Dialect/IR/PrimitiveOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::gpuprim {

void Extents::setUser(Operation *op) {
  user = op;
  builder.setInsertionPoint(op);
}

OpFoldResult Extents::get(Value tensor, int64_t dim) {
  RankedTensorType type = getTensorType(tensor);
  if (!type.isDynamicDim(dim))
    return builder.getIndexAttr(type.getDimSize(dim));
  if (OpFoldResult extent = known.lookup({tensor, dim}))
    return extent;
  OpFoldResult extent = compute(tensor, dim);
  known[{tensor, dim}] = extent;
  return extent;
}

OpFoldResult Extents::compute(Value tensor, int64_t dim) {
  Operation *producer = tensor.getDefiningOp();
  if (auto empty = dyn_cast_if_present<tensor::EmptyOp>(producer))
    return empty.getDynamicSize(dim);
  if (auto fused = dyn_cast_if_present<FusedOp>(producer))
    return get(fused.getOutputs()[0], dim);
  if (auto bitcast = dyn_cast_if_present<BitcastOp>(producer))
    return get(bitcast.getSource(), dim);
  if (auto physical = dyn_cast_if_present<ToPhysicalOp>(producer)) {
    Layout layout = getLayout(physical.getSource().getType());
    int logical = layout.order[dim];
    return divideUp(get(physical.getSource(), logical),
                    layout.getBlockSize(logical));
  }
  if (auto logical = dyn_cast_if_present<FromPhysicalOp>(producer)) {
    std::vector<int> order = getLayout(logical.getType()).order;
    return get(logical.getSource(), llvm::find(order, dim) - order.begin());
  }
  return tensor::DimOp::create(builder, user->getLoc(), tensor, dim)
      .getResult();
}

Value Extents::materialize(OpFoldResult extent) {
  if (auto value = dyn_cast<Value>(extent))
    return value;
  return arith::ConstantOp::create(builder, user->getLoc(),
                                   cast<IntegerAttr>(cast<Attribute>(extent)));
}

void Extents::requireEqual(OpFoldResult lhs, OpFoldResult rhs,
                           const Twine &rule) {
  if (lhs == rhs || equalities.contains({rhs, lhs}) ||
      !equalities.insert({lhs, rhs}).second)
    return;
  Value left = materialize(lhs);
  Value right = materialize(rhs);
  Value holds = arith::CmpIOp::create(builder, user->getLoc(),
                                      arith::CmpIPredicate::eq, left, right);
  cf::AssertOp::create(builder, user->getLoc(), holds,
                       (user->getName().getStringRef() + ": " + rule).str());
}

void Extents::requireMultiple(OpFoldResult extent, int64_t factor,
                              const Twine &rule) {
  std::optional<int64_t> constant = getConstantIntValue(extent);
  if (factor == 1 || (constant && *constant % factor == 0) ||
      !multiples.insert({extent, factor}).second)
    return;
  Value value = materialize(extent);
  Value remainder =
      arith::RemSIOp::create(builder, user->getLoc(), value,
                             materialize(builder.getIndexAttr(factor)));
  requireEqual(remainder, builder.getIndexAttr(0), rule);
}

OpFoldResult Extents::divideUp(OpFoldResult extent, int64_t divisor) {
  if (divisor == 1)
    return extent;
  if (std::optional<int64_t> constant = getConstantIntValue(extent))
    return builder.getIndexAttr(llvm::divideCeilSigned(*constant, divisor));
  return arith::CeilDivSIOp::create(builder, user->getLoc(),
                                    cast<Value>(extent),
                                    materialize(builder.getIndexAttr(divisor)))
      .getResult();
}

} // namespace mlir::gpuprim
