// What holds for a space whatever its tile, worked out once for the search.
#pragma once

#include "Footprint.h"

namespace gpuprim {

/// The most elements that a work-item computes at once.
constexpr int64_t maxLanes = 16;

/// What a compute unit's own cache keeps of an input from tile to tile.
constexpr double cachedBytes = 16384;

/// How an input looks from the sweep if it is read straight from memory.
struct DirectRead {
  /// How many neighbours along the output's innermost axis one load gets.
  int64_t width = 1;
  /// The distance between such neighbours, in elements.
  double laneStride = 0;
};

struct Analysis {
  Analysis(Space analyzed, bool isFlattened);
  Analysis(const Analysis &) = delete;

  /// Whether an input has much reuse, yet each tile must fetch its part anew.
  bool isRefetched(size_t input) const {
    return !isLarge[input] && inputs[input].nominalBytes > 8 * cachedBytes;
  }

  Space space;
  /// Whether axes were merged that some operand must divide again.
  bool isFlattened;
  std::vector<double> nominalExtents;
  Geometry lead;
  std::vector<Geometry> inputs;
  std::vector<DirectRead> directReads;
  std::vector<bool> isLarge;
  /// The biggest large input that is not laid out like the output, or null.
  const Geometry *transposedInput = nullptr;
};

} // namespace gpuprim
