// What a kernel for one target can hold and compute.
#include "KernelLimits.h"

#include "gpuprim/Conversion/ScalarRules.h"
#include "gpuprim/Dialect/IR/IndexRules.h"
#include "gpuprim/Dialect/IR/TensorTypes.h"

#include "mlir/Support/DebugStringHelper.h"

#include <utility>

namespace mlir::gpuprim {

namespace {

Status checkScalarType(Type type, const ::gpuprim::Target &target) {
  if (!isSupportedElementType(type))
    return makeError("gpuprim has no element type ", debugString(type));
  if (type.isF64() && !target.hasF64)
    return makeError("target ", target.name, " has no f64");
  return {};
}

Status checkTensorType(Type tensor, const KernelLimits &limits, int leastBits) {
  auto type = dyn_cast<RankedTensorType>(tensor);
  if (!type)
    return makeError(debugString(tensor), " is not a ranked tensor");
  if (type.getEncoding())
    return makeError(debugString(type), " has an encoding");
  GPUPRIM_TRY(checkScalarType(type.getElementType(), limits.target));
  int bits = getStorageBits(type);
  if (bits < 8 && !limits.packedNibbles)
    return makeError("upstream gives each element of ", debugString(type),
                     " a byte, and gpuprim half of one");
  return getLayout(type).verify(type.getShape(), std::max(bits, leastBits));
}

/// Upstream verifies neither of these, and the op may be in code that never
/// runs.
Status checkReads(FusedOp op, unsigned input) {
  ArrayRef<int64_t> space = op.getIterationType().getShape();
  IntegerSet set = op.getSet(input);
  GPUPRIM_TRY(checkIndexMap(op.getMap(input), space));
  if (set)
    GPUPRIM_TRY(checkIndexMap(getConstraintMap(set), space));
  if (findIndexOutside(op.getMap(input),
                       getTensorType(op.getInputs()[input]).getShape(), set,
                       space))
    return makeError("it reads out of bounds");
  return {};
}

} // namespace

Status KernelLimits::checkReadable(Type type) const {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if ((tensor ? tensor.getElementType() : type).isIntOrFloat() ||
      type.isIndex() || isa<MemRefType>(type))
    return {};
  return checkInput(type);
}

Status KernelLimits::checkInput(Type tensor) const {
  return checkTensorType(tensor, *this, /*leastBits=*/8);
}

Status KernelLimits::checkResult(Type tensor) const {
  // Only here must 4-bit rows start on a byte.
  return checkTensorType(tensor, *this, /*leastBits=*/4);
}

Status KernelLimits::checkScalarOp(Operation *op) const {
  for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
    if (!value.getType().isIndex())
      GPUPRIM_TRY(checkScalarType(value.getType(), target));
  return checkExpandable(op);
}

Status KernelLimits::check(FusedOp op) const {
  for (auto [input, type] : llvm::enumerate(op.getInputs().getTypes())) {
    GPUPRIM_TRY(checkInput(type));
    GPUPRIM_TRY(checkReads(op, input));
  }
  ArrayRef<int64_t> space = op.getIterationType().getShape();
  for (auto index : op.getBody()->getOps<IndexOp>())
    GPUPRIM_TRY(checkIndexMap(index.getMap(), space));
  for (auto inside : op.getBody()->getOps<InsideOp>())
    GPUPRIM_TRY(checkIndexMap(getConstraintMap(inside.getSet()), space));
  for (Operation &scalar : *op.getBody())
    if (!isa<GPUPrimDialect>(scalar.getDialect()))
      GPUPRIM_TRY(checkScalarOp(&scalar));
  size_t buffers = op.getInputs().size() + op.getOutputs().size();
  if (std::cmp_greater(buffers, target.maxBuffers))
    return makeError("it needs ", buffers, " buffers, and a kernel for ",
                     target.name, " takes ", target.maxBuffers);
  return {};
}

} // namespace mlir::gpuprim
