// The `gpu.module` that holds each distinct kernel once.
#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/BuiltinOps.h"

#include <unordered_map>

namespace mlir::gpuprim {

class KernelTable {
public:
  KernelTable(ModuleOp host, StringRef target) : host(host), target(target) {}

  /// Returns the symbol of `kernel`, or of an equal kernel added before.
  SymbolRefAttr add(OwningOpRef<gpu::GPUFuncOp> kernel);

private:
  ModuleOp host;
  StringRef target;
  /// Made on first use.
  gpu::GPUModuleOp module;
  std::unordered_multimap<size_t, gpu::GPUFuncOp> byHash;
};

} // namespace mlir::gpuprim
