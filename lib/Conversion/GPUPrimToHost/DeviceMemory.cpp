// Creates the ops that allocate, copy and free device memory.
#include "DeviceMemory.h"

#include "gpuprim/Dialect/IR/HostOps.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::gpuprim {

static Operation *markChained(Operation *op) {
  op->setAttr(chainedAttrName, UnitAttr::get(op->getContext()));
  return op;
}

void markManagedByHand(Operation *op) {
  op->setAttr(bufferization::BufferizationDialect::kManualDeallocation,
              UnitAttr::get(op->getContext()));
}

Value allocateOnDevice(ImplicitLocOpBuilder &builder, MemRefType type,
                       ValueRange dynamicSizes) {
  auto op = gpu::AllocOp::create(builder, type, Type(), ValueRange(),
                                 dynamicSizes, ValueRange());
  markManagedByHand(markChained(op));
  return op.getMemref();
}

void freeOnDevice(ImplicitLocOpBuilder &builder, Value memref) {
  markManagedByHand(markChained(
      gpu::DeallocOp::create(builder, Type(), ValueRange(), memref)));
}

void transfer(ImplicitLocOpBuilder &builder, Value source, Value destination) {
  markChained(gpu::MemcpyOp::create(builder, Type(), ValueRange(), destination,
                                    source));
}

Value asBuffer(ImplicitLocOpBuilder &builder, Value memref) {
  Type type = getBufferType(builder.getContext());
  if (memref.getType() == type)
    return memref;
  return UnrealizedConversionCastOp::create(builder, type, memref).getResult(0);
}

Value getBaseAddress(ImplicitLocOpBuilder &builder, Value memref) {
  if (auto cast = memref.getDefiningOp<UnrealizedConversionCastOp>();
      cast && cast.getNumOperands() == 1 &&
      isa<MemRefType>(cast.getOperand(0).getType()))
    memref = cast.getOperand(0);
  return memref::ExtractAlignedPointerAsIndexOp::create(builder, memref);
}

} // namespace mlir::gpuprim
