// The host's arithmetic on an imported op's sizes, and the rules they obey.
#include "Sizes.h"

#include "gpuprim/Dialect/IR/TensorTypes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <utility>

namespace mlir::gpuprim {

void Sizes::setUser(Operation *op) {
  user = op;
  extents.setUser(op);
  builder.setInsertionPoint(op);
  equalities.clear();
  bounds.clear();
  hasOverflowed = false;
}

OpFoldResult Sizes::getExtent(Value tensor, int64_t dim) {
  OpFoldResult extent = extents.get(tensor, dim);
  std::optional<int64_t> constant = getConstantIntValue(extent);
  return constant ? get(*constant) : extent;
}

MixedShape Sizes::getShape(Value tensor) {
  MixedShape shape;
  for (int64_t dim : llvm::seq(getTensorType(tensor).getRank()))
    shape.push_back(resolve(getExtent(tensor, dim)));
  return shape;
}

OpFoldResult Sizes::findExtent(Value value) {
  auto op = value.getDefiningOp<tensor::DimOp>();
  if (!op)
    return {};
  auto type = dyn_cast<RankedTensorType>(op.getSource().getType());
  std::optional<int64_t> dim = op.getConstantIndex();
  if (!type || !dim || *dim < 0 || *dim >= type.getRank())
    return {};
  return getExtent(op.getSource(), *dim);
}

OpFoldResult Sizes::resolve(OpFoldResult size) {
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    return get(*constant);
  OpFoldResult extent = findExtent(cast<Value>(size));
  return extent ? extent : size;
}

MixedShape Sizes::resolve(ArrayRef<OpFoldResult> shape) {
  return llvm::map_to_vector(shape,
                             [&](OpFoldResult size) { return resolve(size); });
}

Value Sizes::toIndex(Value integer) {
  if (integer.getType().isIndex())
    return integer;
  return builder.createOrFold<arith::IndexCastOp>(
      user->getLoc(), builder.getIndexType(), integer);
}

template <typename Op>
OpFoldResult Sizes::apply(OpFoldResult lhs, OpFoldResult rhs,
                          CheckedOp *checked) {
  std::optional<int64_t> left = getConstantIntValue(lhs);
  std::optional<int64_t> right = getConstantIntValue(rhs);
  hasOverflowed |= checked && left && right && !checked(*left, *right);
  return resolve(builder.createOrFold<Op>(user->getLoc(), materialize(lhs),
                                          materialize(rhs)));
}

OpFoldResult Sizes::add(OpFoldResult lhs, OpFoldResult rhs) {
  return apply<arith::AddIOp>(lhs, rhs, llvm::checkedAdd<int64_t>);
}

OpFoldResult Sizes::subtract(OpFoldResult lhs, OpFoldResult rhs) {
  return apply<arith::SubIOp>(lhs, rhs, llvm::checkedSub<int64_t>);
}

OpFoldResult Sizes::multiply(OpFoldResult lhs, OpFoldResult rhs) {
  return apply<arith::MulIOp>(lhs, rhs, llvm::checkedMul<int64_t>);
}

OpFoldResult Sizes::getProduct(ArrayRef<OpFoldResult> factors) {
  OpFoldResult product = get(1);
  for (OpFoldResult factor : factors)
    product = multiply(factor, product);
  return product;
}

OpFoldResult Sizes::min(OpFoldResult lhs, OpFoldResult rhs) {
  return apply<arith::MinSIOp>(lhs, rhs);
}

OpFoldResult Sizes::max(OpFoldResult lhs, OpFoldResult rhs) {
  return apply<arith::MaxSIOp>(lhs, rhs);
}

::gpuprim::Status Sizes::checkOverflow() const {
  if (hasOverflowed)
    return ::gpuprim::makeError("its sizes overflow 64 bits");
  return {};
}

void Sizes::requireEqual(OpFoldResult lhs, OpFoldResult rhs,
                         const Twine &text) {
  if (lhs != rhs)
    equalities.push_back({lhs, rhs, text.str()});
}

void Sizes::requireAtMost(OpFoldResult lhs, OpFoldResult rhs,
                          const Twine &text) {
  bounds.push_back({lhs, rhs, text.str()});
}

bool Sizes::areEqual(OpFoldResult lhs, OpFoldResult rhs) const {
  return lhs == rhs || llvm::any_of(equalities, [&](const Rule &rule) {
           return std::tie(rule.lhs, rule.rhs) == std::tie(lhs, rhs) ||
                  std::tie(rule.lhs, rule.rhs) == std::tie(rhs, lhs);
         });
}

void Sizes::enforceRules() {
  for (const Rule &rule : std::exchange(equalities, {}))
    extents.requireEqual(rule.lhs, rule.rhs, rule.text);
  for (const Rule &rule : std::exchange(bounds, {})) {
    Value holds = builder.createOrFold<arith::CmpIOp>(
        user->getLoc(), arith::CmpIPredicate::sle, materialize(rule.lhs),
        materialize(rule.rhs));
    if (!matchPattern(holds, m_One()))
      cf::AssertOp::create(
          builder, user->getLoc(), holds,
          (user->getName().getStringRef() + ": " + rule.text).str());
  }
}

} // namespace mlir::gpuprim
