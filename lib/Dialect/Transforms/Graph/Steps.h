// The steps of gpuprim-fuse, in their order. Each works on one block, and takes
// time linear in its size.
#pragma once

#include "gpuprim/Dialect/IR/FusedOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::gpuprim {

/// Gives a few long compensation sums ops of their own, for `splitRows`.
void exposeTrailers(Block &block, int64_t computeUnits);

enum class WindowPolicy : uint8_t {
  WhereCheaper,
  /// As `WhereCheaper`, and a writable argument need not be tied.
  AlsoInArguments,
  WherePossible
};

/// Turns each `tensor.concat` into insertions, and each insertion into a window
/// (see `getWindow`) or into a fused op that selects. With `WherePossible`,
/// fails at an insertion that can never be in bounds, and leaves the check that
/// says so.
LogicalResult lowerInsertions(Block &block, WindowPolicy policy);

/// Those of `insertions` that are to become windows.
DenseSet<Operation *> chooseWindows(Block &block,
                                    ArrayRef<tensor::InsertSliceOp> insertions,
                                    WindowPolicy policy);

/// Makes `op` a window, written by a new copy of its source.
void addWindowWriter(tensor::InsertSliceOp op);

/// Whether `op` only moves elements of its one input.
bool isPlainCopy(FusedOp op);

/// Gives a copy that is only scattered into and copied back the layout of its
/// source, so that `cancelCopies` can remove both.
void keepLayouts(Block &block);

/// Replaces each fused op that leaves every byte where it is by a renaming.
/// With `writableArguments`, an update may overwrite an argument.
void cancelCopies(Block &block, bool writableArguments);

/// Folds the tests of sizes that cannot be negative, and the broadcasts of dims
/// that already have their extent.
void foldSizes(Block &block);

/// Makes a plain read of each gather whose keys are constant and regular.
void foldKeys(Block &block);

/// For each op that remains, why its readers do not compute it themselves.
using StoreReasons = DenseMap<Operation *, StringRef>;

inline void passReasonOn(StoreReasons &reasons, Operation *old, Operation *op) {
  if (StringRef reason = reasons.lookup(old); !reason.empty())
    reasons[op] = reason;
}

/// Computes tensors in the ops that read them, where that is cheaper.
StoreReasons inlineProducers(Block &block, size_t maxBuffers);

/// Has each large scatter that shuffles many rows alike gather its values, and
/// store them in order.
void invertScatters(Block &block, StoreReasons &reasons);

/// Computes the elements of a table in the op that gathers them, where the keys
/// can be passed on to the table's inputs.
void inlineTables(Block &block, size_t maxBuffers, StoreReasons &reasons);

/// Makes a maximum of maxima one reduction, and likewise a minimum of minima.
void joinReductions(Block &block, size_t maxBuffers, StoreReasons &reasons);

/// Lays out the tensors that only fused ops see as those ops traverse them.
void chooseLayouts(Block &block);

/// Orders gpuprim's ops by launch, in the fewest runs between the host's ops,
/// and merges those that visit the same elements. With `reasons`, remarks on
/// each producer that stays apart from a reader.
void orderLaunches(Block &block, size_t maxBuffers,
                   const StoreReasons *reasons);

/// Splits each op whose rows are too few and too long to fill the device into
/// several. Returns whether there was one, whose parts are then to be ordered.
bool splitRows(Block &block, size_t maxBuffers, int64_t computeUnits);

} // namespace mlir::gpuprim
