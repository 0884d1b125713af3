// Summaries of a part of a row, from which a sum follows once the row's mean or
// maximum is known. Each is relative to a pivot p near the part's own:
//
//   squares        n, p, sum (x - p), sum (x - p)^2
//   exponentials   p, sum exp(x - p)
//
// A single point is its own pivot. Moving to another pivot is exact but for
// rounding, so the result is as accurate as that of two passes.
//
// A third kind serves an argmax, and comes from the frontend:
//
//   first_largest  max x, the least label of the points that have it
#pragma once

#include "mlir/IR/Builders.h"

namespace mlir::gpuprim {

constexpr StringLiteral kSquares = "squares";
constexpr StringLiteral kExponentials = "exponentials";
constexpr StringLiteral kFirstLargest = "first_largest";

/// Its values are scalars or vectors. Labels aside, they are floats of one
/// type.
using Summary = SmallVector<Value>;

Summary summarizeNothing(ImplicitLocOpBuilder &builder, StringRef kind,
                         Type type);
/// Takes its zeros from `nothing`, so that a choice between the two can fold.
Summary summarizePoint(ImplicitLocOpBuilder &builder, StringRef kind, Value x,
                       ValueRange nothing);
Summary mergeSummaries(ImplicitLocOpBuilder &builder, StringRef kind,
                       ArrayRef<Summary> parts);

/// The sum of `x`, from a summary of squares.
Value getPlainSum(ImplicitLocOpBuilder &builder, ValueRange squares);

/// The sum of `(x - shift)^2` or of `exp(x - shift)`, if there are any points.
Value getShiftedSum(ImplicitLocOpBuilder &builder, StringRef kind,
                    ValueRange summary, Value shift);

} // namespace mlir::gpuprim
