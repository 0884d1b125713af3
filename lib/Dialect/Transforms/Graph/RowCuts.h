// Decides whether an op's rows are too few and too long for one work-group
// each, and cuts them into chunks that fill the device.
#pragma once

#include "gpuprim/Dialect/IR/FusedOps.h"
#include "gpuprim/Dialect/Sizes/SizeBuilder.h"

namespace mlir::gpuprim {

struct RowSplit {
  /// The domain's dims as the op's largest input has them, outermost first.
  SmallVector<int64_t> order;
  /// Whether rows lie side by side in that input, as a matrix's columns do.
  bool areColumns = false;
  /// Reduced dims that lie within the columns, as a group's channels do. Each
  /// of their points has chunks of its own, so that vectors can span them.
  SmallVector<int64_t, 2> innerDims;
  /// The most chunks of a row, and the fewest points that are worth a chunk.
  int64_t maxChunks = 0;
  int64_t leastPoints = 0;
  /// The longest chunk that can afford to combine all chunks' results itself.
  int64_t mostRecombinedPoints = 0;
};

struct RowMeasure {
  /// Nothing if the rows fill the device, or another launch would cost more.
  std::optional<RowSplit> split;
  /// Whether a work-group cannot hold its rows, and reads them for each phase.
  bool areLong = false;
};

RowMeasure measureRows(FusedOp op, int64_t computeUnits);

/// A reduced dim whose index becomes `(chunk * steps + step) * block + rest`.
/// It may then run past the dim's end. There is always a chunk.
struct Cut {
  int64_t dim;
  Size chunks;
  Size steps;
  int64_t block;
  /// The extent of `rest`: `block`, or the dim's if that is less.
  Size rest;
};

/// `domain` has a value for each `?`, and an attribute for each other extent.
/// Empty if no dim can be cut.
SmallVector<Cut> cutRows(FusedOp op, const RowSplit &split,
                         ArrayRef<Size> domain, SizeBuilder &sizes);

} // namespace mlir::gpuprim
