// Keeps ops that read the host's memrefs on their side of its writes.
#pragma once

#include "Origins.h"

namespace mlir::gpuprim {

/// A tensor such as that of `bufferization.to_tensor` is read in place, so it
/// is a value only until the next op that may write memory. So is what
/// the host computes in its place, or passes through control flow.
class HostMemory {
public:
  explicit HostMemory(Block &block);

  /// Whether `op` reads such a tensor.
  bool isReadBy(Operation *op) const;

  /// Whether `op` would read the same in the place of `other`. Both were in the
  /// block from the start.
  bool mayMove(Operation *op, Operation *other) const;

  static bool mayBeWrittenBy(Operation *op);

private:
  /// Whether the results of `op` may lie in a memref.
  bool mayExpose(Operation *op) const;
  /// Whether `value` is a tensor that may lie in a memref.
  bool mayHold(Value value) const;

  Block &block;
  Origins origins;
  DenseSet<Operation *> exposing;
  DenseMap<Operation *, int> writesBefore;
};

} // namespace mlir::gpuprim
