// The addresses of elements in tensors that hold nothing else.
#include "Packing.h"

namespace mlir::gpuprim {

bool isPacked(RankedTensorType type) {
  Layout layout = getLayout(type);
  return type.hasStaticShape() && type.getNumElements() > 0 &&
         layout.isDense() &&
         llvm::equal(layout.getPaddedShape(type.getShape()), type.getShape());
}

bool holdSameElements(RankedTensorType lhs, RankedTensorType rhs) {
  return isPacked(lhs) && isPacked(rhs) &&
         lhs.getElementType() == rhs.getElementType() &&
         lhs.getNumElements() == rhs.getNumElements();
}

AffineExpr getElementOffset(RankedTensorType type, ArrayRef<AffineExpr> index) {
  Layout layout = getLayout(type);
  SmallVector<AffineExpr> rest(index);
  AffineExpr offset = getAffineConstantExpr(0, type.getContext());
  int64_t step = 1;
  for (const ::gpuprim::InnerBlock &block : llvm::reverse(layout.blocks)) {
    offset = offset + (rest[block.dim] % block.size) * step;
    rest[block.dim] = rest[block.dim].floorDiv(block.size);
    step *= block.size;
  }
  for (auto [outer, stride] :
       llvm::zip_equal(rest, layout.getStrides(type.getShape())))
    offset = offset + outer * stride;
  return offset;
}

SmallVector<AffineExpr> getIndexAt(RankedTensorType type, AffineExpr offset) {
  Layout layout = getLayout(type);
  SmallVector<AffineExpr> index;
  for (auto [extent, stride] :
       llvm::zip_equal(layout.getOuterShape(type.getShape()),
                       layout.getStrides(type.getShape())))
    index.push_back(offset.floorDiv(stride) % extent);
  int64_t step = layout.getBlockVolume();
  for (const ::gpuprim::InnerBlock &block : layout.blocks) {
    step /= block.size;
    index[block.dim] =
        index[block.dim] * block.size + offset.floorDiv(step) % block.size;
  }
  return index;
}

} // namespace mlir::gpuprim
