// A tiling: the few numbers that the search prices, and from which a plan
// follows.
#pragma once

#include "Footprint.h"
#include "gpuprim/Planner/Target.h"

#include <bit>
#include <numeric>

namespace gpuprim {

/// How the sweep covers the outputs. A row of the tile is one strip in memory,
/// over the innermost `stripAxes`, of which only the last may be cut.
struct SweepShape {
  std::vector<int> stripAxes;
  bool isCut = false;
  int64_t stripElements = 1;
  /// Elements in a vector.
  int64_t width = 1;
  /// The alignment of every strip's start, in elements.
  int64_t alignment = 1;
  /// The main sweep starts at the strip's first multiple of this many elements:
  /// a sector's worth if tiles own whole sectors, and else a vector's.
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
  int64_t maxSkippedBits = 0;
  int64_t rows = 0;

  int64_t getItems() const { return rows * chunksPerRow; }
  /// Whether rows can start inside a word.
  bool shiftsWords() const { return maxSkippedBits % 32 != 0; }
  /// The SLM before a row's start that its first chunk may spill into.
  int64_t getFrontBytes() const { return maxSkippedBits / 32 * 4; }
  int64_t getRowBytes() const {
    return getFrontBytes() + (chunksPerRow * chunkBytes);
  }
};

/// How a reduction's work-items cover a tile. They and their lanes fill a box,
/// in the lead's order, and repeat it along the reduced axes. So each stays
/// with its rows.
struct RowShape {
  /// Neighbouring axes of the box that are all reduced, or all kept.
  struct Run {
    int64_t size;
    bool isReduced;
  };

  std::vector<int64_t> box;
  /// The box's runs, innermost first: those in a vector, and those beyond it.
  std::vector<Run> laneRuns;
  std::vector<Run> workItemRuns;
  /// As in `Rows`.
  std::vector<int64_t> shuffles;
  int64_t repeats = 1;
  /// The elements of the box that follow one another in the lead.
  int64_t stripElements = 1;
  /// Whether vectors skip to an aligned start, and an edge sweep takes the
  /// ends.
  bool hasEdges = false;
  /// Whether one tile holds whole rows.
  bool isHeld = false;
  int64_t slotBytes = 0;
  /// Whether the slots go through `Rows::relays`.
  bool isRelayed = false;
  /// About how many of a row's partial results a work-item takes from slots and
  /// later shuffles, on average.
  double slotReads = 0;
  /// Whether the slots take the stages' place in SLM, after the last step.
  bool slotsFollowStages = false;
  /// For each output, the SLM that its drain takes, or 0.
  std::vector<int64_t> drainBytes;

  static int64_t count(const std::vector<Run> &runs, bool isReduced) {
    int64_t product = 1;
    for (const Run &run : runs)
      product *= run.isReduced == isReduced ? run.size : 1;
    return product;
  }
  int64_t sumDrainBytes() const {
    return std::accumulate(drainBytes.begin(), drainBytes.end(), int64_t{0});
  }
  int64_t getRowLanes() const { return count(laneRuns, false); }
  int64_t getWorkItemsPerRow() const { return count(workItemRuns, true); }
  int64_t getWorkItems() const {
    return count(workItemRuns, false) * getWorkItemsPerRow();
  }
  /// The partial results of a row that are left after the shuffles.
  int64_t getParts() const { return getWorkItemsPerRow() >> shuffles.size(); }
  /// The work-items that share the reading of a row's slots, with no relay.
  int64_t getReaders() const {
    return std::min(int64_t{1} << shuffles.size(),
                    static_cast<int64_t>(
                        std::bit_floor(static_cast<uint64_t>(getParts()))));
  }
  int64_t getRows() const { return count(workItemRuns, false) * getRowLanes(); }
  int64_t getSlots() const {
    return getParts() == 1
               ? 0
               : (getWorkItems() >> shuffles.size()) * getRowLanes();
  }
};

struct ReadTiling {
  Footprint footprint;
  std::optional<StageShape> stage;
  /// What the footprint is of.
  const AccessFacts *facts = nullptr;
};

struct Tiling {
  const Analysis *analysis = nullptr;
  Tile tile;
  SweepShape sweep;
  std::optional<RowShape> rows;
  std::vector<ReadTiling> reads;
  int64_t groupSize = 0;
  /// The most SLM that the plan may take.
  int64_t slmBudget = 0;
};

/// Those of single work-items that a compute unit of an H200, or of Intel's
/// larger GPUs, runs in a cycle.
constexpr double instructionsPerCycle = 128;

/// The cycles that a compute unit has for one tile, at the speed of a copy.
double countCopyCycles(const Tiling &tiling, const Target &target);

/// Returns nothing if no kernel can work this way, or it would be too big.
std::optional<Tiling> makeTiling(const Analysis &analysis,
                                 const std::vector<int64_t> &sizes,
                                 const std::vector<bool> &isStaged,
                                 const Target &target);

/// The same for a reduction, whose work-items cover `box` at a time.
std::optional<Tiling> makeRowTiling(const Analysis &analysis,
                                    const std::vector<int64_t> &sizes,
                                    const std::vector<int64_t> &box,
                                    const std::vector<bool> &isStaged,
                                    const Target &target);

} // namespace gpuprim
