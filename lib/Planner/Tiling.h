// A tiling: the few numbers from which a plan follows, and which the cost model
// judges.
#pragma once

#include "Footprint.h"
#include "gpuprim/Planner/Target.h"

namespace gpuprim {

/// The widest access that a work-item makes.
constexpr int64_t vectorBytes = 16;

/// What a compute unit's own cache keeps of an input from tile to tile.
constexpr double cachedBytes = 16384;

/// How an input looks from the sweep if it is read straight from memory.
struct DirectRead {
  /// How many neighbours along the output's innermost axis one load gets.
  int64_t width = 1;
  /// The distance between such neighbours, in elements.
  double laneStride = 0;
};

/// A space with the facts about it that hold for every tile.
struct Analysis {
  explicit Analysis(Space analyzed, bool isFlattened);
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

/// How the sweep covers the outputs. A row of the tile is one run in memory,
/// over the innermost `runAxes`, of which only the last may be cut.
struct SweepShape {
  std::vector<int> runAxes;
  bool isCut = false;
  int64_t runElements = 1;
  /// Elements in a vector.
  int64_t width = 1;
  /// Of the start of every run, in elements.
  int64_t alignment = 1;
  /// The sweep starts at the run's first multiple of this many elements.
  int64_t granule = 1;
  int64_t vectorsPerRow = 1;
  int64_t rows = 1;

  int64_t getItems() const { return rows * vectorsPerRow; }
};

/// How a stage covers an input's footprint.
struct StageShape {
  int64_t chunkBytes = 0;
  int64_t chunksPerRow = 0;
  /// How far into its first chunk a row can start.
  int64_t maxLeadBits = 0;
  int64_t rows = 0;

  int64_t getItems() const { return rows * chunksPerRow; }
  /// Whether rows can start inside a word.
  bool shiftsWords() const { return maxLeadBits % 32 != 0; }
  /// The SLM before a row's start that its first chunk may spill into.
  int64_t getFrontBytes() const { return maxLeadBits / 32 * 4; }
  int64_t getRowBytes() const {
    return getFrontBytes() + (chunksPerRow * chunkBytes);
  }
};

struct InputTiling {
  Footprint footprint;
  std::optional<StageShape> stage;
};

struct Tiling {
  const Analysis *analysis = nullptr;
  Tile tile;
  SweepShape sweep;
  std::vector<InputTiling> inputs;
  int64_t groupSize = 0;
  /// The most SLM that the plan may take.
  int64_t slmBudget = 0;
};

/// Returns nothing if no kernel can work this way, or it would be too big.
std::optional<Tiling> makeTiling(const Analysis &analysis,
                                 const std::vector<int64_t> &sizes,
                                 const std::vector<bool> &isStaged,
                                 const Target &target);

} // namespace gpuprim
