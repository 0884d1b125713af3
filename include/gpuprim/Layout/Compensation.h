// The arrays of sums that may follow a tensor's `i8` data.
#pragma once

#include <cstdint>

namespace gpuprim {

/// What a trailer holds, given the sum S of the stored values.
enum class CompensationKind : uint8_t {
  S8S8,      ///< -128 * S, as i32.
  ZeroPoint, ///< -S, as i32.
  RNN,       ///< S, as f32.
};

/// One trailer. It is row-major over the padded dims in `mask`, and each entry
/// sums over all other dims.
struct Compensation {
  static constexpr int64_t kEntryBytes = 4;

  CompensationKind kind = CompensationKind::S8S8;
  uint32_t mask = 0;

  bool keepsDim(int dim) const { return ((mask >> dim) & 1U) != 0; }
  bool operator==(const Compensation &other) const {
    return kind == other.kind && mask == other.mask;
  }
};

} // namespace gpuprim
