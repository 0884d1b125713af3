// Emits a plan as a kernel.
#pragma once

#include "KernelContext.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::gpuprim {

/// Its arguments are the inputs, the outputs and then `scalars`.
struct Kernel {
  OwningOpRef<gpu::GPUFuncOp> function;
  SmallVector<HostScalar> scalars;
};

Kernel emitKernel(FusedOp op, StringRef name, const ::gpuprim::Problem &problem,
                  const ::gpuprim::Plan &plan, const ::gpuprim::Target &target);

} // namespace mlir::gpuprim
