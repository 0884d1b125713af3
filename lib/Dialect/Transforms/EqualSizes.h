// Which run-time sizes have been checked to be equal.
#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::gpuprim {

class EqualSizes {
public:
  /// Learns from the `cf.assert`s of `block`.
  explicit EqualSizes(Block &block) {
    for (auto check : block.getOps<cf::AssertOp>()) {
      auto test = check.getArg().getDefiningOp<arith::CmpIOp>();
      if (test && test.getPredicate() == arith::CmpIPredicate::eq)
        classes.unionSets(getKey(test.getLhs()), getKey(test.getRhs()));
    }
  }

  /// The same for all equal sizes.
  const void *getClass(OpFoldResult size) const {
    const void *key = getKey(size);
    return classes.contains(key) ? classes.getLeaderValue(key) : key;
  }

  bool areEqual(OpFoldResult lhs, OpFoldResult rhs) const {
    return getClass(lhs) == getClass(rhs);
  }

private:
  static const void *getKey(OpFoldResult size) {
    auto value = dyn_cast<Value>(size);
    return (value ? getAsOpFoldResult(value) : size).getOpaqueValue();
  }

  llvm::EquivalenceClasses<const void *> classes;
};

} // namespace mlir::gpuprim
