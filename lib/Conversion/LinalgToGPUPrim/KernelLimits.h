// What a kernel for one target can hold and compute. Each error is the reason
// why an op is left.
#pragma once

#include "gpuprim/Dialect/IR/FusedOps.h"
#include "gpuprim/Planner/Target.h"

namespace mlir::gpuprim {

using ::gpuprim::makeError;
using ::gpuprim::Result;
using ::gpuprim::Status;

struct KernelLimits {
  /// Checks only that a body can be drafted on an operand of this type. A splat
  /// of f64, say, may yet be folded away.
  Status checkReadable(Type type) const;
  Status checkInput(Type tensor) const;
  Status checkResult(Type tensor) const;
  /// Checks an `arith` or `math` op on scalars, where `index` counts as `i64`.
  Status checkScalarOp(Operation *op) const;
  /// Checks the inputs and the body.
  Status check(FusedOp op) const;

  ::gpuprim::Target target;
  /// Whether whoever else sees a 4-bit tensor takes two elements to a byte.
  bool packedNibbles;
  /// Whether a body loses its `cf.assert`s, which the host would else make.
  bool dropAssertions;
};

} // namespace mlir::gpuprim
