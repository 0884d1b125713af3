// The passes that work within the gpuprim dialect.
#pragma once

#include "mlir/Pass/Pass.h"

namespace mlir::gpuprim {

#define GEN_PASS_DECL
#include "gpuprim/Dialect/Transforms/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "gpuprim/Dialect/Transforms/Passes.h.inc"

} // namespace mlir::gpuprim
