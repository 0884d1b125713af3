// Which of upstream's scalar ops a kernel can compute, and in what form.
#pragma once

#include "gpuprim/Support/Result.h"

#include "mlir/IR/Builders.h"

namespace mlir::gpuprim {

bool isArithOrMath(Operation *op);

/// Says why `gpuprim-expand-numerics` could not give an `arith`, `math` or
/// `vector` op a form that every GPU has.
::gpuprim::Status checkExpandable(Operation *op);

/// For an op that kernels compute one result at a time, such as `math.sincos`,
/// returns those results on `operands`. For any other, returns none.
SmallVector<Value> emitResultsApart(ImplicitLocOpBuilder &builder,
                                    Operation *op, ValueRange operands);

} // namespace mlir::gpuprim
