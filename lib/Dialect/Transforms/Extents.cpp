// The run-time extents of tensors, and the checks that they agree.
#include "Extents.h"

#include "gpuprim/Dialect/IR/FusedOps.h"
#include "gpuprim/Dialect/IR/PrimitiveOps.h"
#include "gpuprim/Dialect/Transforms/OwnOps.h"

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
  if (producer && (isKernelOp(producer) || isRenaming(producer)))
    return computeUpstream(producer, dim);
  auto asking = dyn_cast<tensor::DimOp>(user);
  if (asking && asking.getSource() == tensor &&
      asking.getConstantIndex() == dim)
    return asking.getResult();
  return tensor::DimOp::create(builder, user->getLoc(), tensor, dim)
      .getResult();
}

template <typename Op>
OpFoldResult Extents::apply(OpFoldResult lhs, OpFoldResult rhs) {
  Value left = materialize(lhs);
  Value right = materialize(rhs);
  return getAsOpFoldResult(
      builder.createOrFold<Op>(user->getLoc(), left, right));
}

OpFoldResult Extents::add(OpFoldResult lhs, OpFoldResult rhs) {
  return apply<arith::AddIOp>(lhs, rhs);
}

OpFoldResult Extents::computeUpstream(Operation *producer, int64_t dim) {
  if (auto insertion = dyn_cast<tensor::InsertSliceOp>(producer))
    return get(insertion.getDest(), dim);
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(producer))
    return expand.getMixedOutputShape()[dim];
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(producer)) {
    ReassociationIndices parts = collapse.getReassociationIndices()[dim];
    OpFoldResult product = builder.getIndexAttr(1);
    for (int64_t part : parts)
      product = apply<arith::MulIOp>(get(collapse.getSrc(), part), product);
    return product;
  }
  OpFoldResult extent = get(producer->getOperand(0), dim);
  auto concat = dyn_cast<tensor::ConcatOp>(producer);
  if (concat && std::cmp_equal(concat.getDim(), dim))
    for (Value piece : concat.getInputs().drop_front())
      extent = add(extent, get(piece, dim));
  return extent;
}

Value Extents::resolve(tensor::DimOp op) {
  std::optional<int64_t> dim = op.getConstantIndex();
  auto type = dyn_cast<RankedTensorType>(op.getSource().getType());
  if (!type || !dim || *dim < 0 || *dim >= type.getRank())
    return {};
  return materialize(get(op.getSource(), *dim));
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
