// Turns a fully compiled module into its part of a bundle.
#pragma once

#include "gpuprim/Bundle/Bundle.h"
#include "gpuprim/Target/KernelInfo.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::gpuprim {

::gpuprim::bundle::KernelT toBundleKernel(const KernelInfo &info);

/// `module` is what `gpuprim-serialize-kernels` leaves: kernel binaries, and
/// functions of launches, checks and index arithmetic. Reports any other op.
FailureOr<::gpuprim::bundle::TargetT> translateToBundle(ModuleOp module,
                                                        StringRef target);

} // namespace mlir::gpuprim
