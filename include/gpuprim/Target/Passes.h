// The pass that turns kernels into binaries.
#pragma once

#include "mlir/Pass/Pass.h"

namespace mlir::gpuprim {

#define GEN_PASS_DECL
#include "gpuprim/Target/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "gpuprim/Target/Passes.h.inc"

} // namespace mlir::gpuprim
