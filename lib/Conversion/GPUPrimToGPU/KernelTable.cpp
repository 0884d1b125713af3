// Names kernels and finds equal ones.
#include "KernelTable.h"

#include "gpuprim/Dialect/IR/KernelOps.h"

namespace mlir::gpuprim {

namespace {

size_t hashKernel(gpu::GPUFuncOp kernel) {
  llvm::hash_code hash(0);
  kernel.getBody().walk([&](Operation *op) {
    hash = llvm::hash_combine(hash, op->getName(), op->hashProperties());
  });
  return hash;
}

} // namespace

SymbolRefAttr KernelTable::add(OwningOpRef<gpu::GPUFuncOp> kernel) {
  OpBuilder builder(host.getContext());
  if (!module) {
    module =
        gpu::GPUModuleOp::create(builder, host.getLoc(), "gpuprim_kernels");
    module->setAttr(kernel_attr::target, builder.getStringAttr(target));
    host->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                  builder.getUnitAttr());
    SymbolTable(host).insert(module);
  }
  auto getSymbol = [&](gpu::GPUFuncOp function) {
    return SymbolRefAttr::get(module.getNameAttr(),
                              {FlatSymbolRefAttr::get(function.getNameAttr())});
  };

  size_t hash = hashKernel(*kernel);
  for (auto [ignored, earlier] : llvm::make_range(byHash.equal_range(hash))) {
    kernel->setName(earlier.getName());
    if (OperationEquivalence::isEquivalentTo(
            *kernel, earlier, OperationEquivalence::IgnoreLocations))
      return getSymbol(earlier);
  }
  gpu::GPUFuncOp function = kernel.release();
  function.setName("kernel" + std::to_string(byHash.size()));
  module.getBody()->push_back(function);
  byHash.emplace(hash, function);
  return getSymbol(function);
}

} // namespace mlir::gpuprim
