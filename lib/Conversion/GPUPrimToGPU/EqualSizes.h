// Which run-time sizes a block's checks have shown to be equal.
#pragma once

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::gpuprim {

/// One symbol for equal sizes lets the planner see which operands are laid out
/// alike.
class EqualSizes {
public:
  void learn(cf::AssertOp check);

  /// The same value for all equal sizes, and a constant if one of them is.
  Value getRepresentative(Value size) const;

private:
  llvm::EquivalenceClasses<const void *> classes;
};

} // namespace mlir::gpuprim
