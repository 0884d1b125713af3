// Whose bytes each renamed tensor of a block is.
#pragma once

#include "gpuprim/Dialect/Transforms/OwnOps.h"

namespace mlir::gpuprim {

class Origins {
public:
  explicit Origins(Block &block) {
    for (Operation &op : block)
      if (isRenaming(&op))
        note(op.getResult(0), op.getOperand(0));
  }

  /// The tensor before any renaming.
  Value find(Value tensor) const { return origins.lookup_or(tensor, tensor); }

  void note(Value renamed, Value source) {
    Value origin = find(source);
    origins[renamed] = origin;
  }

private:
  DenseMap<Value, Value> origins;
};

} // namespace mlir::gpuprim
