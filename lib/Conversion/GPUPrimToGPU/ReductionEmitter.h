// Emits the sums that fill compensation trailers.
#pragma once

#include "KernelContext.h"

namespace mlir::gpuprim {

/// Clears the sums in SLM. Returns zeroed partial sums: for each of the
/// work-item's items in the main sweep, a vector for each output.
SmallVector<Value> beginReduction(const KernelContext &kernel);

/// Adds stored lanes, ordered like the partial sums, to them.
SmallVector<Value> addToPartials(const KernelContext &kernel,
                                 ValueRange partials, ValueRange stored);

/// Adds up the work-group's partial sums and writes the trailers.
void finishReduction(const KernelContext &kernel, ValueRange partials);

} // namespace mlir::gpuprim
