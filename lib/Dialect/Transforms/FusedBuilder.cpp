// Builds a fused op body first, finding its inputs as the body reads them.
#include "FusedBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace mlir::gpuprim {

FusedBuilder::FusedBuilder(Location loc)
    : ImplicitLocOpBuilder(loc, loc.getContext()) {
  setInsertionPointToEnd(&body.emplaceBlock());
}

Value FusedBuilder::read(Value tensor, AffineMap map) {
  if (TypedAttr splat = getSplatValue(tensor))
    return getConstant(splat);
  Value &element = reads[{tensor, map}];
  if (!element) {
    inputs.push_back(tensor);
    maps.push_back(map);
    element = body.addArgument(
        getSignlessType(getTensorType(tensor).getElementType()), getLoc());
  }
  return element;
}

Value FusedBuilder::getConstant(TypedAttr value) {
  Value &constant = constants[value];
  if (!constant)
    constant = arith::ConstantOp::create(*this, value);
  return constant;
}

FusedOp FusedBuilder::finish(Operation *anchor, ValueRange outputs,
                             ValueRange values) {
  YieldOp::create(*this, values);
  eraseDeadOps(body.front());

  SmallVector<Value> liveInputs;
  SmallVector<AffineMap> liveMaps;
  for (auto [element, input, map] :
       llvm::zip_equal(body.getArguments(), inputs, maps)) {
    if (element.use_empty())
      continue;
    liveInputs.push_back(input);
    liveMaps.push_back(map);
  }
  body.front().eraseArguments(
      [](BlockArgument element) { return element.use_empty(); });

  setInsertionPoint(anchor);
  auto op = FusedOp::create(*this, liveInputs, outputs, liveMaps);
  op.getRegion().takeBody(body);
  return op;
}

AffineMap getIndexMap(int64_t rank, ArrayRef<AffineExpr> results,
                      MLIRContext *context) {
  bool hasSymbols = false;
  for (AffineExpr result : results)
    result.walk(
        [&](AffineExpr expr) { hasSymbols |= isa<AffineSymbolExpr>(expr); });
  return AffineMap::get(rank, hasSymbols ? rank : 0, results, context);
}

TypedAttr getSplatValue(Value tensor) {
  SplatElementsAttr splat;
  if (!matchPattern(tensor, m_Constant(&splat)))
    return {};
  Type type = getSignlessType(splat.getElementType());
  if (type.isInteger())
    return IntegerAttr::get(type, splat.getSplatValue<APInt>());
  return FloatAttr::get(type, splat.getSplatValue<APFloat>());
}

SmallVector<Block *> getTensorBlocks(Operation *root) {
  auto makesTensor = [](Operation &op) {
    return isa_and_present<GPUPrimDialect>(op.getDialect()) &&
           llvm::any_of(op.getResultTypes(), llvm::IsaPred<TensorType>);
  };
  SmallVector<Block *> blocks;
  root->walk([&](Block *block) {
    if (llvm::any_of(*block, makesTensor))
      blocks.push_back(block);
  });
  return blocks;
}

void eraseDeadOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (isOpTriviallyDead(&op))
      op.erase();
}

} // namespace mlir::gpuprim
