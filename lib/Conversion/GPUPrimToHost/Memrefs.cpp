// Traces the host's memrefs back through their views.
#include "Memrefs.h"

#include "Chains.h"

#include "gpuprim/Dialect/IR/Signature.h"
#include "gpuprim/Dialect/IR/TensorTypes.h"
#include "gpuprim/Dialect/Transforms/OwnOps.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

namespace mlir::gpuprim {

namespace {

/// On a memref argument of the host's function: kernels can address it.
constexpr StringLiteral onDeviceAttrName = "gpuprim.on_device";

/// Whether the host's bufferization may let this use overwrite the tensor.
bool mayBeOverwritten(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isLaunched(user) || isa<tensor::DimOp, tensor::ExtractOp>(user))
    return false;
  auto writer = dyn_cast<DestinationStyleOpInterface>(user);
  return !writer || writer.isDpsInit(&use);
}

/// `memref`, what it is a view of, and so on to the root.
SmallVector<Value> getViewChain(Value memref) {
  SmallVector<Value> chain = {memref};
  while (auto view = chain.back().getDefiningOp<ViewLikeOpInterface>())
    chain.push_back(view.getViewSource());
  return chain;
}

bool hasGlobalMemorySpace(Value memref) {
  auto type = dyn_cast<BaseMemRefType>(memref.getType());
  Attribute space = type ? type.getMemorySpace() : Attribute();
  if (auto number = dyn_cast_if_present<IntegerAttr>(space))
    return number.getValue().isOne();
  auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(space);
  return named && named.getValue() == gpu::AddressSpace::Global;
}

Attribute getArgumentAttr(Value value, StringRef name) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return nullptr;
  auto function =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  return function ? function.getArgAttr(argument.getArgNumber(), name)
                  : nullptr;
}

} // namespace

bool isLaunched(Operation *op) {
  return isa<FusedOp>(op) || getWindowWriter(op);
}

Value getBackingMemref(Value tensor) {
  auto op = tensor.getDefiningOp<bufferization::ToTensorOp>();
  auto type = op ? dyn_cast<MemRefType>(op.getBuffer().getType()) : nullptr;
  if (!type || !type.isStrided() ||
      (op.getWritable() && anyUseThrough(tensor, isRenaming, mayBeOverwritten)))
    return nullptr;
  return op.getBuffer();
}

Value getDestinationOf(Value tensor) {
  while (auto result = dyn_cast<OpResult>(tensor)) {
    Operation *op = result.getOwner();
    auto writer = dyn_cast<DestinationStyleOpInterface>(op);
    if (auto load = dyn_cast<bufferization::ToTensorOp>(op))
      return load.getBuffer();
    if (isRenaming(op) || isa<tensor::ExtractSliceOp>(op))
      tensor = op->getOperand(0);
    else if (writer && !isLaunched(op))
      tensor = writer.getTiedOpOperand(result)->get();
    else
      break;
  }
  return nullptr;
}

Value getRootMemref(Value memref) { return getViewChain(memref).back(); }

bool mayOverlap(Value lhs, Value rhs) {
  if (getRootMemref(lhs) != getRootMemref(rhs))
    return false;
  auto left = lhs.getDefiningOp<memref::SubViewOp>();
  auto right = rhs.getDefiningOp<memref::SubViewOp>();
  if (!left || !right || left.getSource() != right.getSource())
    return true;
  FailureOr<bool> overlap = ValueBoundsConstraintSet::areOverlappingSlices(
      lhs.getContext(), HyperrectangularSlice(left),
      HyperrectangularSlice(right));
  return failed(overlap) || *overlap;
}

bool isUsableInPlace(Value memref, bool byDefault) {
  SmallVector<Value> chain = getViewChain(memref);
  Operation *origin = chain.back().getDefiningOp();
  if (isa_and_present<gpu::AllocOp>(origin) ||
      getArgumentAttr(chain.back(), onDeviceAttrName) ||
      llvm::any_of(chain, hasGlobalMemorySpace))
    return true;
  return byDefault && !isa_and_present<memref::AllocOp, memref::AllocaOp,
                                       memref::GetGlobalOp>(origin);
}

Attribute getBaseAlignment(Value value) {
  SmallVector<Value> chain = getViewChain(value);
  // Of all views, only this one moves the base address.
  if (llvm::any_of(chain, [](Value view) {
        return view.getDefiningOp<memref::ViewOp>();
      }))
    return Builder(value.getContext())
        .getI64IntegerAttr(llvm::divideCeil(
            cast<ShapedType>(value.getType()).getElementTypeBitWidth(), 8));
  return getArgumentAttr(chain.back(), alignmentAttrName);
}

RankedTensorType getTensorInPlace(MemRefType memref) {
  Layout layout = Layout::getRowMajor(static_cast<int>(memref.getRank()));
  if (!memref.getLayout().isIdentity()) {
    auto [strides, offset] = memref.getStridesAndOffset();
    layout.strides.assign(strides.begin(), strides.end());
    layout.offset = offset;
    // Strides that no layout can spell, as a sliding window's, are still right
    // for a source. As `?` they are checked at run time.
    if (!layout.verify(memref.getShape(), 8) ||
        layout.repeatsElements(memref.getShape())) {
      llvm::fill(layout.strides, ShapedType::kDynamic);
      layout.offset = ShapedType::kDynamic;
    }
  }
  return getTensorType(memref.getShape(), memref.getElementType(), layout);
}

} // namespace mlir::gpuprim
