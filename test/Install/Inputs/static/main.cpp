// Builds a reorder through the installed headers, and compiles it for a target.
#include "gpuprim/Dialect/IR/PrimitiveOps.h"
#include "gpuprim/Pipeline.h"
#include "gpuprim/Registration.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

int main(int argc, char **argv) {
  DialectRegistry registry;
  mlir::gpuprim::registerGPUPrimDialects(registry);
  MLIRContext context(registry);
  context.loadAllAvailableDialects();

  ImplicitLocOpBuilder b(UnknownLoc::get(&context), &context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(b);
  auto wide = RankedTensorType::get({8, 64}, b.getF32Type());
  RankedTensorType narrow = wide.clone(b.getF16Type());
  b.setInsertionPointToEnd(module->getBody());
  auto function = func::FuncOp::create(b, "f", b.getFunctionType(wide, narrow));
  b.setInsertionPointToEnd(function.addEntryBlock());
  Value result = mlir::gpuprim::ReorderOp::create(
      b, function.getArgument(0), b.getF16Type(),
      *mlir::gpuprim::LayoutAttr::getChecked(b.getLoc(), "ab"));
  func::ReturnOp::create(b, result);

  PassManager passes(&context);
  llvm::cantFail(mlir::gpuprim::buildPipeline(passes, {.target = argv[1]}));
  if (failed(passes.run(*module)))
    return 1;
  module->print(llvm::outs());
}
