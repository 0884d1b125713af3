// The passes that convert to other dialects.
#pragma once

#include "mlir/Pass/Pass.h"

namespace mlir::gpuprim {

#define GEN_PASS_DECL
#include "gpuprim/Conversion/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "gpuprim/Conversion/Passes.h.inc"

} // namespace mlir::gpuprim
