// Clones a scalar body with vector types.
#include "VectorBody.h"

#include "LaneMemory.h"

#include "gpuprim/Dialect/IR/FusedOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::gpuprim {

namespace {

Value fromStoredBits(KernelBuilder &builder, Value bits, Type element) {
  Type integer = builder.getIntegerType(element.getIntOrFloatBitWidth());
  if (integer != getElementTypeOrSelf(bits))
    bits = arith::TruncIOp::create(
        builder, withElementType(bits.getType(), integer), bits);
  if (integer == element)
    return bits;
  return arith::BitcastOp::create(
      builder, withElementType(bits.getType(), element), bits);
}

Value toStoredBits(KernelBuilder &builder, Value value) {
  unsigned width = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  Value bits = builder.createOrFold<arith::BitcastOp>(
      withElementType(value.getType(), builder.getIntegerType(width)), value);
  if (width >= 8)
    return bits;
  return arith::ExtUIOp::create(
      builder, withElementType(bits.getType(), builder.getI8Type()), bits);
}

} // namespace

SmallVector<Value> emitVectorBody(KernelBuilder &builder, Block &body,
                                  int64_t lanes,
                                  function_ref<Value(size_t)> getInput,
                                  function_ref<Value(size_t)> getIndex) {
  DenseMap<Value, Value> clones;
  auto lookUp = [&](Value original) {
    Value &clone = clones[original];
    if (!clone)
      clone = fromStoredBits(
          builder, getInput(cast<BlockArgument>(original).getArgNumber()),
          original.getType());
    return clone;
  };

  size_t indices = 0;
  for (Operation &op : body.without_terminator()) {
    if (auto index = dyn_cast<IndexOp>(op)) {
      clones[index] = getIndex(indices++);
      continue;
    }
    SmallVector<Value> operands = llvm::map_to_vector(op.getOperands(), lookUp);
    bool varies = llvm::any_of(operands, [](Value operand) {
      return isa<VectorType>(operand.getType());
    });
    int64_t width = varies ? lanes : 1;
    for (Value &operand : operands)
      operand = spread(builder, operand, width);
    Operation *clone = builder.insert(op.clone());
    clone->setOperands(operands);
    for (auto [original, result] :
         llvm::zip(op.getResults(), clone->getResults())) {
      result.setType(getLanesType(original.getType(), width));
      clones[original] = result;
    }
  }
  return llvm::map_to_vector(
      body.getTerminator()->getOperands(), [&](Value yielded) {
        return spread(builder, toStoredBits(builder, lookUp(yielded)), lanes);
      });
}

} // namespace mlir::gpuprim
