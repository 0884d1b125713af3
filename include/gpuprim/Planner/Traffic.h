// Counts a plan's messages, cache lines and SLM bank conflicts.
#pragma once

#include "gpuprim/Planner/Plan.h"
#include "gpuprim/Planner/Problem.h"
#include "gpuprim/Planner/Target.h"

namespace gpuprim {

/// A message is one load or store of a whole sub-group.
struct OperandTraffic {
  /// False for a broadcast input, which has no useful bytes.
  bool isFullSize = false;
  /// The fewest bytes that a message moves for a work-item.
  int64_t laneBytes = 0;
  int64_t messages = 0;
  /// Those of the elements that are stored, or that stored ones come from.
  int64_t usefulBytes = 0;
  /// Summed over the messages, and the fewest that could hold each one's bytes.
  int64_t messageLines = 0;
  int64_t fewestMessageLines = 0;
  /// Likewise over the tiles, and their useful bytes.
  int64_t tileLines = 0;
  int64_t fewestTileLines = 0;
};

/// Totals over a sample of interior tiles: the fullest ones, and if there are
/// such, only those that hold no ragged end of a row.
struct Traffic {
  int64_t tiles = 0;
  /// The inputs, then the outputs.
  std::vector<OperandTraffic> operands;
  /// A bank serves one word a cycle. The fewest are those without a conflict.
  int64_t slmCycles = 0;
  int64_t fewestSlmCycles = 0;
};

/// Evaluates the plan's addresses, taking each buffer to start on a cache line.
/// Returns nothing if they depend on run-time sizes.
std::optional<Traffic> measureTraffic(const Problem &problem, const Plan &plan,
                                      const Target &target);

std::string explain(const Traffic &traffic, size_t inputs);

} // namespace gpuprim
