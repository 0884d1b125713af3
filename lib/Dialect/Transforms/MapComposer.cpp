// Restates a producer's maps over the index of the fused op that absorbs it.
#include "MapComposer.h"

#include "FusedBuilder.h"

#include "gpuprim/Dialect/IR/AffineIndex.h"
#include "gpuprim/Dialect/IR/PrimitiveOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::gpuprim {

namespace {

/// Each shuffle that does not cancel doubles the size of an index expression.
constexpr int64_t kMaxExpressionNodes = 512;

bool isTooLarge(AffineExpr expr) {
  int64_t nodes = 0;
  expr.walk([&](AffineExpr) { ++nodes; });
  return nodes > kMaxExpressionNodes;
}

AffineMap simplify(ArrayRef<AffineExpr> index, RankedTensorType space) {
  MLIRContext *context = space.getContext();
  AffineMap map = getIndexMap(space.getRank(), index, context);
  SmallVector<AffineExpr> results(index);
  if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
    results.assign(simplifyIndexMap(map, space.getShape()).getResults());
  // Along a unit dim 0 is the index itself. Spelling it so keeps identities.
  if (static_cast<int64_t>(results.size()) == space.getRank())
    for (auto [dim, result] : llvm::enumerate(results))
      if (space.getDimSize(dim) == 1 && result == 0)
        result = getAffineDimExpr(dim, context);
  return getIndexMap(space.getRank(), results, context);
}

AffineExpr getElementOffset(RankedTensorType type, AffineMap map) {
  Layout layout = getLayout(type);
  SmallVector<AffineExpr> rest(map.getResults());
  AffineExpr offset = getAffineConstantExpr(0, type.getContext());
  int64_t step = 1;
  for (const ::gpuprim::InnerBlock &block : llvm::reverse(layout.blocks)) {
    offset = offset + (rest[block.dim] % block.size) * step;
    rest[block.dim] = rest[block.dim].floorDiv(block.size);
    step *= block.size;
  }
  for (auto [index, stride] :
       llvm::zip_equal(rest, layout.getStrides(type.getShape())))
    offset = offset + index * stride;
  return offset;
}

/// The inverse of `getElementOffset`, for a type that `isPacked`.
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

/// Whether the tensor has elements, and its bytes hold nothing else.
bool isPacked(RankedTensorType type) {
  Layout layout = getLayout(type);
  return type.hasStaticShape() && type.getNumElements() > 0 &&
         layout == Layout{.order = layout.order, .blocks = layout.blocks} &&
         llvm::equal(layout.getPaddedShape(type.getShape()), type.getShape());
}

/// The fused result that free ops renumber to give `tensor`, or null.
Value findReshapedResult(Value tensor) {
  Value source = tensor;
  while (isFreeOp(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  if (source == tensor || !source.getDefiningOp<FusedOp>())
    return {};
  RankedTensorType from = getTensorType(source);
  RankedTensorType to = getTensorType(tensor);
  bool renumbers = isPacked(from) && isPacked(to) &&
                   from.getElementType() == to.getElementType() &&
                   from.getNumElements() == to.getNumElements();
  return renumbers ? source : Value();
}

} // namespace

MapComposer::MapComposer(Block &block) {
  for (auto fused : block.getOps<FusedOp>())
    for (Value result : fused.getResults())
      origins[result] =
          origins.lookup_or(fused.getOutputs()[0], fused.getOutputs()[0]);
  for (auto check : block.getOps<cf::AssertOp>()) {
    auto comparison = check.getArg().getDefiningOp<arith::CmpIOp>();
    if (comparison && comparison.getPredicate() == arith::CmpIPredicate::eq)
      equal.unionSets(identify(comparison.getLhs()),
                      identify(comparison.getRhs()));
  }
}

MapComposer::Extent MapComposer::identify(Value extent) {
  if (std::optional<int64_t> constant = getConstantIntValue(extent))
    return {Value(), *constant};
  if (auto dimOp = extent.getDefiningOp<tensor::DimOp>())
    if (std::optional<int64_t> dim = dimOp.getConstantIndex())
      return {dimOp.getSource(), *dim};
  return {extent, -1};
}

MapComposer::Extent MapComposer::identify(Value tensor, int64_t dim) const {
  RankedTensorType type = getTensorType(tensor);
  if (!type.isDynamicDim(dim))
    return {Value(), type.getDimSize(dim)};
  Value origin = origins.lookup_or(tensor, tensor);
  if (auto empty = origin.getDefiningOp<tensor::EmptyOp>())
    return identify(empty.getDynamicSize(dim));
  return {origin, dim};
}

AffineExpr MapComposer::findExtent(FusedOp producer, int64_t dim,
                                   FusedOp root) const {
  MLIRContext *context = root.getContext();
  Extent wanted = identify(producer.getResult(0), dim);
  if (!wanted.first)
    return getAffineConstantExpr(wanted.second, context);
  RankedTensorType space = root.getIterationType();
  for (int64_t other = 0; other < space.getRank(); ++other)
    if (equal.isEquivalent(wanted, identify(root.getResult(0), other)))
      return space.isDynamicDim(other)
                 ? getAffineSymbolExpr(other, context)
                 : getAffineConstantExpr(space.getDimSize(other), context);
  return {};
}

AffineMap MapComposer::compose(AffineMap map, FusedOp producer,
                               AffineMap position, FusedOp root) const {
  if (map.getNumSymbols() == 0 && map.isIdentity())
    return position;
  SmallVector<AffineExpr> extents(map.getNumSymbols());
  for (auto [dim, extent] : llvm::enumerate(extents)) {
    if (!map.isFunctionOfSymbol(dim))
      continue;
    extent = findExtent(producer, static_cast<int64_t>(dim), root);
    if (!extent)
      return {};
  }
  SmallVector<AffineExpr> index;
  for (AffineExpr result : map.getResults())
    index.push_back(
        result.replaceDimsAndSymbols(position.getResults(), extents));
  RankedTensorType space = root.getIterationType();
  if (hasNonPositiveDivisor(
          getIndexMap(space.getRank(), index, root.getContext())))
    return {};
  AffineMap composed = simplify(index, space);
  return llvm::any_of(composed.getResults(), isTooLarge) ? AffineMap()
                                                         : composed;
}

void bypassReshapes(Block &block) {
  for (auto op : block.getOps<FusedOp>()) {
    SmallVector<Attribute> maps(op.getMaps().getValue());
    for (auto [input, map] : llvm::zip_equal(op.getInputsMutable(), maps)) {
      Value source = findReshapedResult(input.get());
      if (!source)
        continue;
      AffineExpr offset = getElementOffset(getTensorType(input.get()),
                                           cast<AffineMapAttr>(map).getValue());
      map = AffineMapAttr::get(simplify(
          getIndexAt(getTensorType(source), offset), op.getIterationType()));
      input.set(source);
    }
    op.setMapsAttr(ArrayAttr::get(op.getContext(), maps));
  }
}

} // namespace mlir::gpuprim
