// A host's `index` arithmetic wraps, where a bundle's runtime reports that.
#pragma once

#include "gpuprim/Dialect/IR/HostOps.h"

namespace mlir::gpuprim {

/// Asserts, before `require`, that no sum or product in its byte sizes wraps.
void assertSizesFit(RequireOp require);

} // namespace mlir::gpuprim
