// Numbers the host's run-time sizes, strides and offsets.
#include "HostSymbols.h"

#include "gpuprim/Dialect/IR/HostOps.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/Matchers.h"

namespace mlir::gpuprim {

IndexExpr HostSymbols::getSymbol(Value value, int64_t lowest) {
  value = equalSizes.getRepresentative(value);
  APInt constant;
  if (matchPattern(value, m_ConstantInt(&constant)) && constant.sge(lowest))
    return constant.getSExtValue();
  auto id = static_cast<int>(symbols.size());
  int64_t low = bounds.try_emplace(value, lowest).first->second;
  return symbols.try_emplace({value, low}, IndexExpr::symbol(id, {.low = low}))
      .first->second;
}

SmallVector<Value> HostSymbols::listValues() const {
  return llvm::map_to_vector(
      symbols, [](const auto &symbol) { return symbol.first.first; });
}

Value HostSymbols::emitSymbol(const ::gpuprim::Atom &symbol) {
  return symbols.begin()[symbol.id].first.first;
}

void HostSymbols::require(const IndexExpr &condition, const Twine &message) {
  if (condition != 1)
    cf::AssertOp::create(builder, emitCondition(condition), message.str());
}

::gpuprim::PlacedTensor
HostSymbols::describe(Value operand, function_ref<bool(int64_t)> mayBeEmpty) {
  auto view = operand.getDefiningOp<ViewOp>();
  RankedTensorType type = getTensorType(operand);
  ::gpuprim::PlacedTensor tensor{
      .layout = getLayout(type),
      .hasGaps = getLayout(type).mayHaveGaps(type.getShape()),
      .elementBits = getStorageBits(type),
      .alignment = static_cast<int64_t>(view.getAlignment())};
  auto size = view.getSizes().begin();
  for (int64_t dim : llvm::seq(type.getRank()))
    tensor.shape.push_back(type.isDynamicDim(dim)
                               ? getSymbol(*size++, mayBeEmpty(dim) ? 0 : 1)
                               : type.getDimSize(dim));
  auto stride = view.getStrides().begin();
  for (int64_t known : tensor.layout.strides)
    tensor.strides.push_back(
        ShapedType::isDynamic(known) ? getSymbol(*stride++, 0) : known);
  tensor.offset = view.getOffset() ? getSymbol(view.getOffset(), 0)
                                   : tensor.layout.offset.value_or(0);
  return tensor;
}

} // namespace mlir::gpuprim
