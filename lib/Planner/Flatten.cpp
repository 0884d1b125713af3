// Lists the flattenings of a space.
//
// A run of whole axes only comes in multiples of their product, which may be
// misaligned or far from the ideal length. Merged into one axis they can be cut
// anywhere. The price is a division wherever they are not adjacent in memory.
#include "Flatten.h"

#include <algorithm>
#include <set>

namespace gpuprim {

namespace {

/// Axes that follow one another in memory, innermost first.
using Chain = std::vector<int>;

/// Each leading part of `access` that is contiguous, has an axis for each
/// digit, and either is the longest or stays short before its last axis.
std::vector<Chain> listRuns(const Space &space, const Access &access) {
  constexpr int64_t longRunBits = 1024 * 8;
  std::vector<Chain> runs;
  Chain run;
  for (const Digit &digit : access.digits) {
    int axis = digit.coordinate.asVariable();
    // A diagonal has one axis in two digits, which cannot merge with itself.
    if (axis < 0 || std::ranges::count(run, axis) != 0 ||
        (!run.empty() && !access.digits[run.size() - 1].isFollowedBy(digit)))
      break;
    run.push_back(axis);
    if (space.estimate(digit.stride) < longRunBits / access.elementBits)
      runs.push_back(run);
  }
  if (runs.empty() || runs.back() != run)
    runs.push_back(run);
  return runs;
}

/// The outer axes of `run` that can be merged without breaking `other`.
Chain getFreeTail(const Space &space, const Chain &run, const Chain &other) {
  auto first = run.end();
  while (first != run.begin() && std::ranges::count(other, first[-1]) == 0 &&
         space.axes[first[-1]].isReduced == space.axes[run.back()].isReduced)
    --first;
  return run.end() - first > 1 ? Chain(first, run.end()) : Chain();
}

} // namespace

std::vector<std::unique_ptr<Analysis>> listFlattenings(const Space &space) {
  std::vector<std::unique_ptr<Analysis>> analyses;
  analyses.push_back(std::make_unique<Analysis>(space, false));

  std::vector<Chain> writeRuns = listRuns(space, space.getLead());
  std::set<std::pair<Chain, Chain>> merges{
      {getFreeTail(space, writeRuns.back(), {}), {}}};
  if (const Geometry *input = analyses.front()->transposedInput)
    for (const Chain &readRun : listRuns(space, *input->access))
      for (const Chain &writeRun : writeRuns)
        merges.emplace(getFreeTail(space, writeRun, readRun),
                       getFreeTail(space, readRun, writeRun));
  merges.erase({{}, {}});

  for (const auto &[written, read] : merges) {
    Space flat = space;
    for (const Chain *chain : {&written, &read})
      for (size_t outer = 1; outer < chain->size(); ++outer)
        flat.mergeAxes((*chain)[outer], chain->front());
    analyses.push_back(std::make_unique<Analysis>(std::move(flat), true));
  }
  return analyses;
}

} // namespace gpuprim
