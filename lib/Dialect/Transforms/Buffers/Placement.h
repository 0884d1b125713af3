// Decides where each tensor's bytes lie, and which copies that takes.
#pragma once

#include "Resolve.h"

#include "gpuprim/Dialect/IR/FusedOps.h"
#include "gpuprim/Dialect/IR/Signature.h"

#include <variant>

namespace mlir::gpuprim {

/// A run of bytes that holds one tensor at a time.
struct Storage {
  enum class Kind : uint8_t {
    /// A buffer of the signature.
    Caller,
    Constant,
    /// A part of the workspace.
    Slot,
  };

  Kind kind;
  /// Counts within the kind.
  unsigned index;

  auto operator<=>(const Storage &) const = default;
};

struct ComputeStep {
  FusedOp op;
  SmallVector<Storage> inputs;
  SmallVector<Storage> outputs;
};

struct CopyStep {
  Value tensor;
  /// Copies all of the tensor's bytes, not just its elements.
  bool withGaps;
  Storage from;
  Storage to;
};

using Step = std::variant<ComputeStep, CopyStep>;

/// Calls `visit` with each tensor that `step` reads or writes, and its storage.
void forEachAccess(const Step &step, function_ref<void(Value, Storage)> visit);

struct Placement {
  /// In the order that they run. Ops that no result needs have no step.
  std::vector<Step> steps;
  /// One past the last step of each batch. A batch's steps are independent.
  SmallVector<size_t> batchEnds;
  /// The value of each constant storage.
  SmallVector<arith::ConstantOp> constants;
  unsigned numSlots = 0;
};

/// Takes time linear in the size of `body`.
Placement placeTensors(Block &body, const Signature &signature,
                       const Resolution &resolution);

} // namespace mlir::gpuprim
