// Refuses layouts that upstream MLIR would ignore, and tensors with no storage.
#include "gpuprim/Dialect/IR/TensorTypes.h"
#include "gpuprim/Dialect/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::gpuprim {
#define GEN_PASS_DEF_CHECKLAYOUTS
#include "gpuprim/Dialect/Transforms/Passes.h.inc"

namespace {

bool respectsLayouts(Operation *op) {
  return isa_and_present<GPUPrimDialect>(op->getDialect()) ||
         isa<func::CallOp, func::ReturnOp, arith::ConstantOp, tensor::EmptyOp,
             tensor::DimOp>(op);
}

bool holdsLayout(Type type) {
  return !type.isIntOrIndexOrFloat() &&
         type.walk([](LayoutAttr) { return WalkResult::interrupt(); })
             .wasInterrupted();
}

LogicalResult checkForeignOp(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(types, block.getArgumentTypes());
  for (Type type : types)
    if (holdsLayout(type))
      return op->emitOpError("would ignore the layout of ")
             << type << "; pass it through gpuprim.to_physical or reorder it "
             << "to a tensor with no layout";
  return success();
}

LogicalResult checkBoundary(func::FuncOp function, StringRef role,
                            ArrayRef<Type> types) {
  for (auto [i, type] : llvm::enumerate(types)) {
    if (!holdsLayout(type))
      continue;
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor)
      return function.emitOpError()
             << role << " " << i << " has a layout, so it must be a tensor, "
             << "but is " << type;
    if (failed(verifyStorageType(function, role + " " + Twine(i), tensor)))
      return failure();
  }
  return success();
}

LogicalResult checkOp(Operation *op) {
  if (auto function = dyn_cast<func::FuncOp>(op))
    return failure(
        failed(
            checkBoundary(function, "argument", function.getArgumentTypes())) ||
        failed(checkBoundary(function, "result", function.getResultTypes())));
  return respectsLayouts(op) ? success() : checkForeignOp(op);
}

struct CheckLayoutsPass : impl::CheckLayoutsBase<CheckLayoutsPass> {
  void runOnOperation() override {
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (failed(checkOp(op)))
        signalPassFailure();
      // A fused op's verifier has seen to its body.
      return isa_and_present<GPUPrimDialect>(op->getDialect())
                 ? WalkResult::skip()
                 : WalkResult::advance();
    });
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace mlir::gpuprim
