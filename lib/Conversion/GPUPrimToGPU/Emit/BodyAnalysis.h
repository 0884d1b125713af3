// Cuts a fused op's body into phases, and numbers the ops that a plan or a
// launch refers to.
#pragma once

#include "gpuprim/Dialect/IR/ValueDims.h"

namespace mlir::gpuprim {

class BodyAnalysis {
public:
  /// The work on each point that waits for the same reductions.
  struct Phase {
    SmallVector<ReduceOp> reductions;
    /// All that the phase needs of what is not per row, in order.
    SmallVector<Operation *> ops;
    std::vector<bool> usesInput;
  };

  explicit BodyAnalysis(FusedOp op);

  /// The last stores the outputs that are not per row. An op that does not
  /// reduce has one phase.
  ArrayRef<Phase> getPhases() const { return phases; }
  /// The ops that run once a row, as soon as `depth` phases are done.
  ArrayRef<Operation *> getRowOps(size_t depth) const;
  bool isPerRow(Value value) const { return reduces && dims.isPerRow(value); }
  bool readsPerRow(unsigned input) const;
  bool writesPerRow(unsigned output) const;
  /// The most bytes that a point carries from one phase to later ones.
  int64_t countHeldBytes() const;

  /// The ops and inputs that `values` come from, short of what is per row.
  Phase findSources(ValueRange values) const;
  /// What it takes to compute `values` at a point, and to check its assertions.
  Phase findWork(SmallVector<Value> values) const;

  /// Counts `index` and `inside` ops together, and apart from them each of
  /// `scalar` ops and the ops that can fault.
  size_t getNumber(Operation *op) const { return numbers.at(op); }

private:
  bool isPerRow(Operation &op) const;
  void findPhases();

  mutable FusedOp fused;
  ValueDims dims;
  bool reduces;
  SmallVector<Phase, 1> phases;
  SmallVector<SmallVector<Operation *>> rowOps;
  /// Those that are not per row.
  SmallVector<Operation *> assertions;
  DenseMap<Operation *, size_t> numbers;
};

/// What a launch reports for each op of the body that can fault, in order.
SmallVector<std::string> listFaults(FusedOp op);

} // namespace mlir::gpuprim
