// The part of MLIR that both back ends translate.
#pragma once

#include "gpuprim/Target/KernelInfo.h"

namespace mlir::gpuprim {

/// Reports the first op of `kernel` that a back end could not translate.
LogicalResult verifyPortable(gpu::GPUFuncOp kernel, const KernelInfo &info);

/// Whether a float op has the `afn` flag, which allows the hardware's estimate.
bool isApproximate(Operation *op);

} // namespace mlir::gpuprim
