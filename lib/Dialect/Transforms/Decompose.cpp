// Turns each primitive into a fused op. This file defines their arithmetic.
#include "ArgumentCount.h"
#include "PrimitiveBuilder.h"

#include "gpuprim/Dialect/IR/PrimitiveOps.h"
#include "gpuprim/Dialect/Transforms/Cycles.h"
#include "gpuprim/Dialect/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::gpuprim {
#define GEN_PASS_DEF_DECOMPOSE
#include "gpuprim/Dialect/Transforms/Passes.h.inc"

namespace {

using arith::CmpFPredicate;

/// Applies `Op` with a scale or a zero point, which may be absent.
template <typename Op>
Value adjust(PrimitiveBuilder &b, Value value, Value parameter, StringRef name,
             DenseI64ArrayAttr groups = {}) {
  if (!parameter)
    return value;
  return b.apply<Op>(value, b.loadBroadcast(parameter, name, groups));
}

Value roundStochastically(PrimitiveBuilder &b, ReorderOp op, Value value) {
  auto type = cast<FloatType>(op.getType().getElementType());
  if (op.getSaturate()) {
    // Stochastic rounding clamps finite values, but lets infinity through.
    float limit =
        APFloat::getLargest(type.getFloatSemantics()).convertToFloat();
    value = b.apply<arith::MinimumFOp>(value, b.getFloat(limit));
    value = b.apply<arith::MaximumFOp>(value, b.getFloat(-limit));
  }
  AffineExpr position = b.getAffineConstantExpr(0);
  for (int64_t dim = 0; dim < op.getType().getRank(); ++dim)
    position = position * b.getExtentExpr(dim) + b.getAffineDimExpr(dim);
  Value seed = b.read(op.getSeed(), b.getMap({}));
  return StochasticRoundOp::create(b, type, value, seed,
                                   IndexOp::create(b, b.getMap(position)));
}

Value computeElement(PrimitiveBuilder &b, ReorderOp op) {
  Type from = op.getSrc().getType().getElementType();
  if (op.isPlain() && (from == op.getType().getElementType() || from.isF64())) {
    Value exact = b.read(op.getSrc(), b.matchShape(op.getSrc(), "the source"));
    return from.isF64() ? b.convert(exact) : exact;
  }
  Value value = b.loadSource(op.getSrc(), "the source");
  value =
      adjust<arith::SubFOp>(b, value, op.getSrcZeroPoint(), "src_zero_point",
                            op.getSrcZeroPointGroupsAttr());
  value = adjust<arith::MulFOp>(b, value, op.getSrcScale(), "src_scale",
                                op.getSrcScaleGroupsAttr());
  if (op.accumulates()) {
    auto zeroPoint = static_cast<int32_t>(op.getSumZeroPoint());
    Value old = b.loadSource(op.getInto(), "the destination");
    old =
        b.apply<arith::SubFOp>(old, b.getFloat(static_cast<float>(zeroPoint)));
    old = b.apply<arith::MulFOp>(old, b.getConstant(op.getBetaAttr()));
    value = b.apply<arith::AddFOp>(value, old);
  }
  if (op.getDstScale()) {
    Value scale = b.loadBroadcast(op.getDstScale(), "dst_scale",
                                  op.getDstScaleGroupsAttr());
    value = b.apply<arith::MulFOp>(
        value, b.apply<arith::DivFOp>(b.getFloat(1), scale));
  }
  value =
      adjust<arith::AddFOp>(b, value, op.getDstZeroPoint(), "dst_zero_point",
                            op.getDstZeroPointGroupsAttr());
  return op.getSeed() ? roundStochastically(b, op, value)
                      : b.convert(value, op.getSaturate());
}

Value compare(PrimitiveBuilder &b, CmpFPredicate predicate, Value lhs,
              Value rhs) {
  Value holds = arith::CmpFOp::create(b, predicate, lhs, rhs);
  Value one = b.getFloat(1);
  return arith::SelectOp::create(b, holds, one, b.getFloat(0));
}

Value combine(PrimitiveBuilder &b, BinaryOp op, Value lhs, Value rhs) {
  switch (op.getKind()) {
  case BinaryKind::Add:
    return b.apply<arith::AddFOp>(lhs, rhs);
  case BinaryKind::Sub:
    return b.apply<arith::SubFOp>(lhs, rhs);
  case BinaryKind::Mul:
    return b.apply<arith::MulFOp>(lhs, rhs);
  case BinaryKind::Div:
    return b.apply<arith::DivFOp>(lhs, rhs);
  case BinaryKind::Min:
    return b.apply<arith::MinimumFOp>(lhs, rhs);
  case BinaryKind::Max:
    return b.apply<arith::MaximumFOp>(lhs, rhs);
  case BinaryKind::Ge:
    return compare(b, CmpFPredicate::OGE, lhs, rhs);
  case BinaryKind::Gt:
    return compare(b, CmpFPredicate::OGT, lhs, rhs);
  case BinaryKind::Le:
    return compare(b, CmpFPredicate::OLE, lhs, rhs);
  case BinaryKind::Lt:
    return compare(b, CmpFPredicate::OLT, lhs, rhs);
  case BinaryKind::Eq:
    return compare(b, CmpFPredicate::OEQ, lhs, rhs);
  case BinaryKind::Ne:
    return compare(b, CmpFPredicate::UNE, lhs, rhs);
  case BinaryKind::Select:
    break;
  }
  Value flag = b.read(op.getCondition(),
                      b.matchBroadcast(op.getCondition(), "the condition"));
  Value isSet = arith::CmpIOp::create(b, arith::CmpIPredicate::ne, flag,
                                      b.getConstant(b.getI8IntegerAttr(0)));
  return arith::SelectOp::create(b, isSet, lhs, rhs);
}

Value computeElement(PrimitiveBuilder &b, BinaryOp op) {
  Value lhs = adjust<arith::MulFOp>(b, b.loadBroadcast(op.getLhs(), "lhs"),
                                    op.getLhsScale(), "lhs_scale");
  Value rhs = adjust<arith::MulFOp>(b, b.loadBroadcast(op.getRhs(), "rhs"),
                                    op.getRhsScale(), "rhs_scale");
  return b.convert(combine(b, op, lhs, rhs));
}

Value computeElement(PrimitiveBuilder &b, ShuffleOp op) {
  SmallVector<AffineExpr> index(
      b.matchShape(op.getSrc(), "the source").getResults());
  int64_t axis = op.getAxisAttr().getInt();
  AffineExpr size = b.getAffineConstantExpr(op.getGroupSizeAttr().getInt());
  AffineExpr count = b.getExtentExpr(axis).floorDiv(size);
  if (count != 0 && count != 1 && size != 1) {
    if (op.getBackward())
      std::swap(size, count);
    index[axis] = (index[axis] % count) * size + index[axis].floorDiv(count);
  }
  return b.read(op.getSrc(), b.getMap(index));
}

Value computeElement(PrimitiveBuilder &b, EltwiseOp op) {
  Value value = b.loadSource(op.getSrc(), "the source");
  return b.convert(ActivationOp::create(b, op.getKindAttr(), value,
                                        op.getAlphaAttr(), op.getBetaAttr()));
}

Value computeElement(PrimitiveBuilder &b, PReluOp op) {
  Value value = b.loadSource(op.getSrc(), "the source");
  Value scaled =
      adjust<arith::MulFOp>(b, value, op.getWeights(), "the weights");
  Value isPositive =
      arith::CmpFOp::create(b, CmpFPredicate::OGT, value, b.getFloat(0));
  return b.convert(arith::SelectOp::create(b, isPositive, value, scaled));
}

Value computeElement(PrimitiveBuilder &b, RNNWeightsReorderOp op) {
  Value value = b.loadSource(op.getSrc(), "the source");
  return b.convert(adjust<arith::MulFOp>(b, value, op.getScale(), "scale"));
}

template <typename Op>
Value decompose(Op op, Extents &extents, ValueRange sources) {
  PrimitiveBuilder b(op, extents, op.getType(), op.getInto(), sources);
  return b.store(computeElement(b, op));
}

Value decomposeShuffle(ShuffleOp op, Extents &extents) {
  int64_t groupSize = op.getGroupSizeAttr().getInt();
  extents.requireMultiple(
      extents.get(op.getSrc(), op.getAxisAttr().getInt()), groupSize,
      "group_size " + Twine(groupSize) + " must divide the axis's extent");
  return decompose(op, extents, op.getSrc());
}

/// How many of `inputs` fit in a kernel beside `others`: at least one. All
/// have the same sizes.
size_t countFitting(ValueRange inputs, TypeRange others, size_t maxBuffers) {
  size_t sizes = cast<ShapedType>(others.front()).getNumDynamicDims();
  ArgumentCount arguments;
  for (Type other : others)
    arguments.addBuffer(other);
  auto firstExcess = llvm::find_if(inputs, [&](Value input) {
    arguments.addBuffer(input);
    return arguments.get() + sizes > maxBuffers;
  });
  return std::max<size_t>(firstExcess - inputs.begin(), 1);
}

/// Adds as many inputs at a time as one kernel can take. Partial sums stay f32,
/// so the cuts change no value.
Value decomposeSum(SumOp op, Extents &extents, size_t maxBuffers) {
  RankedTensorType type = op.getType();
  RankedTensorType partialType =
      getTensorType(type.getShape(), Float32Type::get(op.getContext()),
                    ::gpuprim::inferDestinationLayout(getLayout(type)));
  OperandRange inputs = op.getInputs();
  DenseF32ArrayAttr scales = op.getScalesAttr();
  Value partial;
  for (size_t next = 0; next < inputs.size();) {
    SmallVector<Type, 2> others{type};
    if (partial)
      others.push_back(partialType);
    size_t end =
        next + countFitting(inputs.drop_front(next), others, maxBuffers);
    bool isLast = end == inputs.size();
    PrimitiveBuilder b(op, extents, isLast ? type : partialType,
                       isLast ? Value(op.getInto()) : Value(), inputs[0]);
    Value sum = partial ? b.loadSource(partial, "input 0") : Value();
    for (; next < end; ++next) {
      Value term = b.loadSource(inputs[next], "input " + Twine(next));
      if (scales)
        term = b.apply<arith::MulFOp>(term, b.getFloat(scales[next]));
      sum = sum ? b.apply<arith::AddFOp>(sum, term) : term;
    }
    partial = b.store(b.convert(sum));
  }
  return partial;
}

/// Returns the value that replaces the result of `op`, or null to keep `op`.
Value rewrite(Operation *op, Extents &extents, size_t maxBuffers) {
  extents.setUser(op);
  return TypeSwitch<Operation *, Value>(op)
      .Case<ReorderOp, EltwiseOp, PReluOp, RNNWeightsReorderOp>(
          [&](auto each) { return decompose(each, extents, each.getSrc()); })
      .Case([&](BinaryOp binary) {
        return decompose(binary, extents, binary.getSources());
      })
      .Case(
          [&](ShuffleOp shuffle) { return decomposeShuffle(shuffle, extents); })
      .Case([&](SumOp sum) { return decomposeSum(sum, extents, maxBuffers); })
      .Case([&](tensor::DimOp dim) { return extents.resolve(dim); })
      .Default(Value());
}

struct DecomposePass : impl::DecomposeBase<DecomposePass> {
  using Base::Base;

  void runOnOperation() override {
    if (maxBuffers < 3) {
      getOperation()->emitError("max-buffers must be at least 3, but is ")
          << maxBuffers.getValue();
      return signalPassFailure();
    }
    if (failed(ruleOutCycles(getOperation())))
      return signalPassFailure();
    for (Block *block : getTensorBlocks(getOperation())) {
      Extents extents(&getContext());
      for (Operation &op : llvm::make_early_inc_range(*block)) {
        Value replacement = rewrite(&op, extents, maxBuffers);
        if (replacement && replacement != op.getResult(0)) {
          op.getResult(0).replaceAllUsesWith(replacement);
          op.erase();
        }
      }
      eraseDeadOps(*block);
    }
  }
};

} // namespace
} // namespace mlir::gpuprim
