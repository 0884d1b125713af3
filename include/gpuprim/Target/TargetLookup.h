// Finds the target that an option or an attribute names.
#pragma once

#include "gpuprim/Planner/Target.h"

#include "mlir/IR/Diagnostics.h"

namespace mlir::gpuprim {

/// The target as it is with kernels in `format`: "spirv", "ptx", or empty for
/// its own.
::gpuprim::Result<::gpuprim::Target> lookUpTarget(StringRef name,
                                                  StringRef format);

/// The same, with the error reported at `loc`.
FailureOr<::gpuprim::Target> lookUpTarget(Location loc, StringRef name,
                                          StringRef format = "");

} // namespace mlir::gpuprim
