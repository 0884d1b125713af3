// Lowers a kernel to the LLVM and NVVM dialects.
#pragma once

#include "gpuprim/Target/KernelInfo.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::gpuprim {

/// Returns a module that holds a lowered copy of `kernel`, or null on failure.
OwningOpRef<ModuleOp> lowerToNVVM(gpu::GPUFuncOp kernel,
                                  const KernelInfo &info);

} // namespace mlir::gpuprim
