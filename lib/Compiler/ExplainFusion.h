// Describes a fused op: the source's ops that it does, and the tensors it
// moves.
#pragma once

#include "gpuprim/Dialect/IR/FusedOps.h"
#include "gpuprim/Dialect/IR/Signature.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::gpuprim {

/// Makes the location of each op of a function in `clone` point to that op in
/// `source`. Diagnostics show the same places as before.
void markSourceOps(ModuleOp source, ModuleOp clone);

/// `op` reads and writes views, in a function that has `signature`.
std::string describeFusion(FusedOp op, const Signature &signature);

/// Prints each line of `text` after `indent` spaces.
void printIndented(raw_ostream &out, StringRef text, unsigned indent);

} // namespace mlir::gpuprim
