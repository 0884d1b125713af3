// Integer arithmetic on sizes: rounding, and operations that report overflow.
#pragma once

#include <cstdint>
#include <optional>

namespace gpuprim {

inline std::optional<int64_t> checkedAdd(int64_t lhs, int64_t rhs) {
  int64_t sum = 0;
  if (__builtin_add_overflow(lhs, rhs, &sum))
    return std::nullopt;
  return sum;
}

inline std::optional<int64_t> checkedMul(int64_t lhs, int64_t rhs) {
  int64_t product = 0;
  if (__builtin_mul_overflow(lhs, rhs, &product))
    return std::nullopt;
  return product;
}

/// `divisor` is positive in the functions below.
constexpr int64_t floorDiv(int64_t value, int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

constexpr int64_t ceilDiv(int64_t value, int64_t divisor) {
  return (value / divisor) + (value % divisor > 0 ? 1 : 0);
}

constexpr int64_t roundUp(int64_t value, int64_t divisor) {
  return ceilDiv(value, divisor) * divisor;
}

} // namespace gpuprim
