// Builds, verifies and folds the ops that give a tensor's bytes a new type.
#include "gpuprim/Dialect/IR/PrimitiveOps.h"
#include "gpuprim/Dialect/IR/TensorTypes.h"

using namespace mlir;
using namespace mlir::gpuprim;

namespace {

LogicalResult verifyTypes(Operation *op) {
  for (auto [role, tensor] : {std::pair("the source", op->getOperand(0)),
                              {"the result", op->getResult(0)}})
    if (failed(verifyStorageType(op, role, getTensorType(tensor))))
      return failure();
  return success();
}

/// The size of a static tensor that owns all of its bytes.
std::optional<int64_t> getWholeSize(RankedTensorType type) {
  Layout layout = getLayout(type);
  if (!type.hasStaticShape() || layout.mayHaveGaps(type.getShape()))
    return std::nullopt;
  return layout.getByteSize(type.getShape(), getStorageBits(type));
}

/// Whether the types differ only in how the innermost dim is cut into elements.
bool differInElementsOnly(RankedTensorType from, RankedTensorType to) {
  Layout layout = getLayout(from);
  if (layout != getLayout(to))
    return false;
  if (getStorageBits(from) == getStorageBits(to))
    return from.getShape() == to.getShape();
  if (layout.order.empty() || layout != Layout{.order = layout.order})
    return false;
  int inner = layout.order.back();
  if (from.isDynamicDim(inner) || to.isDynamicDim(inner))
    return false;
  SmallVector<int64_t> fromBits(from.getShape());
  SmallVector<int64_t> toBits(to.getShape());
  fromBits[inner] *= getStorageBits(from);
  toBits[inner] *= getStorageBits(to);
  return fromBits == toBits;
}

RankedTensorType getPhysicalType(RankedTensorType logical) {
  return RankedTensorType::get(
      getLayout(logical).getPhysicalShape(logical.getShape()),
      logical.getElementType());
}

LogicalResult verifyPhysical(Operation *op, RankedTensorType logical,
                             RankedTensorType physical) {
  if (failed(verifyTypes(op)))
    return failure();
  Layout layout = getLayout(logical);
  if (layout.isView() || layout.isDynamic())
    return op->emitOpError("needs a layout with no offset and no dynamic ")
           << "stride, but got " << logical;
  if (!logical.hasStaticShape() && !layout.isDense())
    return op->emitOpError("needs a static shape with strides or ")
           << "compensation, but got " << logical;
  RankedTensorType expected = getPhysicalType(logical);
  if (physical != expected)
    return op->emitOpError("the physical tensor must be ")
           << expected << ", but is " << physical;
  return success();
}

/// Folds a free op that changes nothing, or that undoes the one before it.
OpFoldResult foldFreeOp(Value source, RankedTensorType type) {
  if (source.getType() == type)
    return source;
  Operation *previous = source.getDefiningOp();
  if (isFreeOp(previous) && previous->getOperand(0).getType() == type)
    return previous->getOperand(0);
  return {};
}

} // namespace

LogicalResult BitcastOp::verify() {
  if (failed(verifyTypes(*this)))
    return failure();
  RankedTensorType source = getSource().getType();
  if (differInElementsOnly(source, getType()))
    return success();
  std::optional<int64_t> from = getWholeSize(source);
  std::optional<int64_t> to = getWholeSize(getType());
  if (!from || !to)
    return emitOpError("a tensor with dynamic sizes or gaps must keep its ")
           << "layout and shape, but " << source << " becomes " << getType();
  if (*from != *to)
    return emitOpError("must keep the size, but ")
           << *from << " bytes become " << *to;
  return success();
}

void ToPhysicalOp::build(OpBuilder &builder, OperationState &state,
                         Value source) {
  build(builder, state, getPhysicalType(getTensorType(source)), source);
}

LogicalResult ToPhysicalOp::verify() {
  return verifyPhysical(*this, getSource().getType(), getType());
}

LogicalResult FromPhysicalOp::verify() {
  if (failed(verifyPhysical(*this, getType(), getSource().getType())))
    return failure();
  for (const ::gpuprim::InnerBlock &block : getLayout(getType()).blocks)
    if (getType().isDynamicDim(block.dim))
      return emitOpError("a blocked dim must be static, but dim ")
             << block.dim << " is dynamic";
  return success();
}

OpFoldResult BitcastOp::fold(FoldAdaptor /*adaptor*/) {
  return foldFreeOp(getSource(), getType());
}

OpFoldResult ToPhysicalOp::fold(FoldAdaptor /*adaptor*/) {
  return foldFreeOp(getSource(), getType());
}

OpFoldResult FromPhysicalOp::fold(FoldAdaptor /*adaptor*/) {
  return foldFreeOp(getSource(), getType());
}
