// Describes a compiled module's launches and plans in words.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlir::gpuprim {

/// `module` is what `buildBundlePipeline` leaves for `target`.
void explain(ModuleOp module, StringRef target, raw_ostream &out);

} // namespace mlir::gpuprim
