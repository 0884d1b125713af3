// Turns a fully compiled module into its part of a bundle.
#pragma once

#include "gpuprim/Bundle/Bundle.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::gpuprim {

/// `module` is what `gpuprim-pipeline` leaves: kernel binaries, and functions
/// of launches, checks and index arithmetic. Reports any other op.
FailureOr<::gpuprim::bundle::TargetT> translateToBundle(ModuleOp module,
                                                        StringRef target);

} // namespace mlir::gpuprim
