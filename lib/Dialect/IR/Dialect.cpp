// Sets up the gpuprim dialect.
#include "gpuprim/Dialect/IR/Dialect.h"

#include "gpuprim/Dialect/IR/Dialect.cpp.inc"

void mlir::gpuprim::GPUPrimDialect::initialize() {
  // Attributes and the ops that users write.
  registerAttributes();
  registerPrimitiveOps();
  registerFusedOps();

  // Ops that passes make: launches.
  registerHostOps();

  // Memory accesses in kernels.
  registerKernelOps();
}
