// Stores under a predicate, where a branch would wait for memory. The driver
// moves the loads that feed a store into its branch, so a scatter would load
// its keys, wait, and only then load its values.
#pragma once

#include "gpuprim/Dialect/IR/KernelOps.h"

namespace mlir::gpuprim {

/// The stores that are alone in an `scf.if` whose condition comes from memory,
/// and that one instruction can do.
SmallVector<StoreOp> findStoresAwaitingLoads(Operation *kernel);

/// `address` is a pointer to global memory.
void createPredicatedStore(ImplicitLocOpBuilder &builder, Value condition,
                           Value value, Value address);

} // namespace mlir::gpuprim
