// The arithmetic of one element.
#pragma once

#include "Problem/Attributes.h"

#include <span>

namespace gpuprim::bench {

/// `lhs[i] = lhs[i] OP rhs[i]`, for every algorithm but select.
void applyBinary(BinaryAlgorithm algorithm, std::span<float> lhs,
                 std::span<const float> rhs);

float activate(Activation activation, float x, float alpha, float beta);

/// Returns a value that the fp8 `type` holds exactly, or else NaN or infinity.
/// `index` is the element's row-major position.
float roundStochastically(DataType type, float value, uint32_t seed,
                          uint64_t index);

} // namespace gpuprim::bench
