// The bytes that a case must leave in dst's buffer. The reference shares no
// code with the compiler.
#pragma once

#include "Reference/Inputs.h"

namespace gpuprim::bench {

/// Bytes that are not dst's to write are those of the tied operand, or else
/// `untouchedByte`.
Result<Bytes> computeReference(const Case &testCase, const Inputs &inputs,
                               int threads);

/// Fills the compensation in `bytes` from the values that `bytes` holds.
void writeCompensation(const Tensor &tensor, Bytes &bytes, int threads);

} // namespace gpuprim::bench
