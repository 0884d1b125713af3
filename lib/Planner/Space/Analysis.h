// What holds for a space whatever its tile, worked out once for the search.
#pragma once

#include "Space.h"

#include <memory>

namespace gpuprim {

/// The most elements that a work-item computes at once.
constexpr int64_t maxLanes = 16;

/// The bytes of an input that a compute unit's cache keeps from tile to tile.
constexpr double cachedBytes = 16384;

/// The largest alignment, in elements, that any decision depends on.
constexpr int64_t maxAlignment = 256;

/// The largest power of two up to `maxAlignment` that divides `value`.
constexpr int64_t getAlignment(int64_t value) {
  value |= maxAlignment;
  return value & -value;
}

/// An access with the numbers that the search needs again for every tile.
struct AccessFacts {
  struct DigitFacts {
    int64_t maxExtent;
    double nominalExtent;
    /// The stride's alignment, in elements.
    int64_t alignment;
    bool continuesInner;
  };

  AccessFacts(const Space &space, const Access &access);

  const Access *access;
  std::vector<DigitFacts> digits;
  int64_t baseAlignment;
  double nominalBytes;
  bool hasUnitStride;
};

/// How an input looks from the sweep if it is read straight from memory.
struct DirectRead {
  /// How many neighbours along the lead's innermost axis one load gets.
  int64_t width = 1;
  /// The distance between such neighbours, in elements.
  double laneStride = 0;
  /// Whether each lane has keys of its own for the input's innermost dim. No
  /// tile then gives the input strips.
  bool isKeyedByLane = false;
  /// Whether its elements lie as the lead's do, so that a load may span rows.
  bool followsLead = false;
  /// Where a load gets one neighbour: the fewest lanes with which each has a
  /// fixed place in an aligned chunk, or 0. `fixedAxes` must then be constant.
  int64_t chunkLanes = 0;
  VariableSet fixedAxes = 0;
  /// If the read is valid for a part of each row: the axis of that row, and how
  /// many of its points at a time are all valid or all not.
  int validAxis = -1;
  int64_t validGrain = 1;
};

/// How a `Work` looks from the sweep.
struct WorkFacts {
  VariableSet axes = 0;
  /// How many neighbours along the lead's innermost axis share its results.
  int64_t lanes = 1;
  double instructions = 0;
};

/// A table whose keyed digits are short enough to be staged whole, so that each
/// lane can pick from SLM by its keys.
struct WholeTable {
  WholeTable(const Space &space, const Access &table);
  WholeTable(const WholeTable &) = delete;

  /// Its keyed digits are among the others.
  Access access;
  AccessFacts facts;
  /// How far apart two keys can lead.
  double spanBytes = 0;
};

struct Analysis {
  Analysis(Space analyzed, bool isFlattened);
  Analysis(const Analysis &) = delete;

  /// Whether an input has much reuse, yet each tile must fetch its part anew.
  bool isRefetched(size_t input) const {
    return !isLarge[input] && reads[input].nominalBytes > 8 * cachedBytes;
  }

  Space space;
  /// Whether some operand needs a division to get merged axes back.
  bool isFlattened;
  std::vector<double> nominalExtents;
  AccessFacts lead;
  std::vector<AccessFacts> reads;
  std::vector<DirectRead> directReads;
  std::vector<bool> isLarge;
  /// For each input. Null for most.
  std::vector<std::unique_ptr<WholeTable>> wholeTables;
  std::vector<WorkFacts> work;
  /// The axes of much work that lanes cannot share, but items can.
  std::optional<VariableSet> sharedAxes;
  /// The biggest large input that is not laid out like the lead, or null.
  const AccessFacts *transposedInput = nullptr;
  /// The biggest large table whose rows are gathered several times each, or
  /// null.
  const AccessFacts *regatheredInput = nullptr;
  double regathers = 1;
  /// For each output, how many neighbours along the lead's innermost axis are
  /// sure to be an aligned vector in it, whatever its keys.
  std::vector<int64_t> keyedWidths;
};

} // namespace gpuprim
