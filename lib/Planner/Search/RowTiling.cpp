// Derives the vectors, the shuffles and the work-group of a reduction's tile.
#include "Shapes.h"

#include "gpuprim/Support/Checked.h"

#include <cmath>
#include <numeric>

namespace gpuprim {

namespace {

using Run = RowShape::Run;

/// The other registers hold addresses and the like.
int64_t getSpillFreeBytes(const Target &target) {
  return target.registerBytes * 7 / 16;
}

/// The bytes of rows that a work-item may hold. More than 256 leave too few
/// work-items on a compute unit, even where they do not spill.
int64_t getRegisterBudget(const Target &target) {
  return std::min<int64_t>(256, getSpillFreeBytes(target));
}

int64_t sumPartialBytes(const Phase &phase) {
  return std::accumulate(phase.partialBytes.begin(), phase.partialBytes.end(),
                         int64_t{0});
}

std::vector<Run> listRuns(const Space &space, const std::vector<int64_t> &box) {
  std::vector<Run> runs;
  for (int axis : space.listAxes()) {
    if (box[axis] == 1)
      continue;
    if (runs.empty() || runs.back().isReduced != space.axes[axis].isReduced)
      runs.push_back({1, space.axes[axis].isReduced});
    runs.back().size *= box[axis];
  }
  return runs;
}

/// Takes the low bits of a position in `runs`, for as long as each bit belongs
/// to one run. They count at most `limit` positions.
std::vector<Run> takeLowBits(std::vector<Run> &runs, int64_t limit) {
  std::vector<Run> taken;
  while (!runs.empty() && limit > 1 && runs.front().size % 2 == 0) {
    int64_t size = std::min(limit, getAlignment(runs.front().size));
    taken.push_back({size, runs.front().isReduced});
    limit /= size;
    runs.front().size /= size;
    if (runs.front().size == 1)
      runs.erase(runs.begin());
  }
  return taken;
}

/// An edge sweep works where a row is one strip, and nothing else in the
/// work-group depends on where its vectors start.
bool mayHaveEdges(const Analysis &analysis, const std::vector<bool> &isStaged) {
  const Space &space = analysis.space;
  return analysis.lead.hasUnitStride && !space.getLead().digits.empty() &&
         space.getReducedAxes() == setOf(space.listAxes().front()) &&
         !space.reduction->isOrdered && !space.hasNibbleWrite() &&
         std::ranges::count(isStaged, true) == 0;
}

/// Returns the width of a vector, or 0 if the box suits none.
int64_t chooseWidth(const Analysis &analysis, const std::vector<bool> &isStaged,
                    const Target &target, RowShape &rows) {
  const Space &space = analysis.space;
  Tile box{rows.box};
  for (int axis = 0; axis < space.getAxisCount(); ++axis)
    if (space.axes[axis].extent == rows.box[axis])
      box.whole |= setOf(axis);
  SweepShape strip;
  int64_t lengthAlignment = findStrip(analysis, box, strip);
  rows.stripElements = strip.stripElements;
  int64_t width = std::min(getCommonWidth(analysis, isStaged, target),
                           getAlignment(strip.stripElements));
  int64_t exact = std::min({width, strip.alignment, lengthAlignment});
  rows.hasEdges = exact < width && strip.stripAxes.size() == 1 &&
                  strip.stripElements >= 4 * width &&
                  mayHaveEdges(analysis, isStaged);
  if (!space.hasNibbleWrite() || !analysis.lead.hasUnitStride ||
      space.getLead().digits.empty())
    return rows.hasEdges ? width : exact;
  // Both halves of a byte must fall to one work-item.
  bool isEven = strip.alignment >= 2 && strip.stripElements % 2 == 0;
  return isEven ? std::max<int64_t>(exact, 2) : 0;
}

bool shapeRows(Tiling &tiling, const std::vector<bool> &isStaged,
               const Target &target) {
  const Space &space = tiling.analysis->space;
  RowShape &rows = *tiling.rows;
  int64_t width = chooseWidth(*tiling.analysis, isStaged, target, rows);
  // Where each lane is a row, each holds all that a row does.
  bool lanesAreRows =
      width > 2 && !space.axes[space.listAxes().front()].isReduced;
  // To combine, it holds another work-item's partial results too.
  int64_t combiningBytes = 2;
  for (const Phase &phase : space.reduction->phases)
    combiningBytes = std::max(combiningBytes, sumPartialBytes(phase));
  while (lanesAreRows && width > 2 &&
         width * (countRowBytes(space) + combiningBytes) >
             getRegisterBudget(target))
    width /= 2;
  rows.workItemRuns = listRuns(space, rows.box);
  rows.laneRuns = takeLowBits(rows.workItemRuns, width);
  tiling.sweep.width =
      rows.getRowLanes() * RowShape::count(rows.laneRuns, true);
  if (width == 0 || (space.hasNibbleWrite() && width > tiling.sweep.width))
    return false;

  std::vector<Run> beyond = rows.workItemRuns;
  int64_t distance = 1;
  for (const Run &run : takeLowBits(beyond, target.subGroupSize))
    for (int64_t end = distance * run.size; distance < end; distance *= 2)
      if (run.isReduced)
        rows.shuffles.push_back(distance);
  for (int axis = 0; axis < space.getAxisCount(); ++axis)
    rows.repeats *= tiling.tile.sizes[axis] / rows.box[axis];
  rows.isHeld = (space.getReducedAxes() & ~tiling.tile.whole) == 0;
  return rows.getWorkItems() <= target.groupSize &&
         (rows.isHeld ||
          rows.repeats <= getMaxItemsPerWorkItem(tiling.sweep.width));
}

/// Whether a work-item meets a row's points in the lead's order.
bool keepsOrder(const Tiling &tiling) {
  const Space &space = tiling.analysis->space;
  bool boxEnded = false;
  bool tileEnded = false;
  for (int axis : sortAxes(space.getReducedAxes(), space.getLead())) {
    if ((boxEnded && tiling.rows->box[axis] > 1) ||
        (tileEnded && tiling.tile.sizes[axis] > 1))
      return false;
    boxEnded |= tiling.rows->box[axis] < space.axes[axis].extent.range().high;
    tileEnded |= !tiling.tile.isWhole(axis);
  }
  return tiling.rows->getWorkItemsPerRow() == 1;
}

/// What a loop's loads take for each point. A stage's chunks take half as much
/// again, for their addresses.
int64_t countLoadedBytes(const Analysis &analysis,
                         const std::vector<bool> &isStaged) {
  int64_t bits = 0;
  for (size_t input = 0; input < isStaged.size(); ++input)
    if (analysis.isLarge[input])
      bits += analysis.space.reads[input].elementBits *
              (isStaged[input] ? 3 : 2) / 2;
  return ceilDiv(bits, 8);
}

bool fitsRegisters(const Tiling &tiling, const std::vector<bool> &isStaged,
                   const Target &target) {
  const Space &space = tiling.analysis->space;
  const RowShape &rows = *tiling.rows;
  int64_t points = rows.repeats * tiling.sweep.width;
  int64_t rowBytes = countRowBytes(space) * rows.getRowLanes();
  int64_t bytes = countRegisterBytes(tiling) + rowBytes;
  // What lives only for a while still must not spill: a summary's widened
  // values beside their loads, and an exact division's steps.
  constexpr int64_t summaryBytes = 6;
  constexpr int64_t divisionBytes = 16;
  int64_t peakBytes = bytes + (space.isCostly ? divisionBytes : 0);
  if (!rows.isHeld)
    peakBytes = std::max(
        peakBytes,
        (points * countLoadedBytes(*tiling.analysis, isStaged)) + rowBytes);
  if (std::ranges::any_of(space.reduction->phases, &Phase::mergesAtOnce))
    peakBytes = std::max(peakBytes, (points * summaryBytes) + rowBytes);
  return points <= 2 || (bytes <= getRegisterBudget(target) &&
                         peakBytes <= getSpillFreeBytes(target));
}

/// Rows that come through SLM, since vectors do not fit them, leave that way.
void shapeDrains(Tiling &tiling) {
  const Analysis &analysis = *tiling.analysis;
  const Space &space = analysis.space;
  const SweepShape &sweep = tiling.sweep;
  RowShape &rows = *tiling.rows;
  bool isStaged = false;
  for (size_t input = 0; input < tiling.reads.size(); ++input)
    isStaged |= tiling.reads[input].stage && analysis.isLarge[input];
  bool isOneStrip = isStaged && rows.isHeld && sweep.rows == 1 &&
                    !sweep.stripAxes.empty() && analysis.lead.hasUnitStride &&
                    space.isLogical == 1;
  for (const Access &output : space.writes) {
    int64_t bytes = output.elementBits / 8;
    bool drains = isOneStrip && !output.isPerRow && !output.isKeyed &&
                  output.isInside == 1 && output.alignment >= vectorBytes &&
                  sweep.width * bytes < vectorBytes / 2 &&
                  sweep.alignment * bytes >= vectorBytes &&
                  output.getOffset() == space.getLead().getOffset();
    rows.drainBytes.push_back(
        drains ? roundUp(sweep.stripElements * bytes, vectorBytes) : 0);
  }
}

/// Where few shuffles are possible, each work-item would read many slots.
void chooseRelay(const Space &space, const Target &target, RowShape &rows) {
  // Another barrier, and the wait for the few work-items that relay.
  constexpr double relayReads = 16;
  // A driver loads all slots at once, which must not exhaust the registers.
  constexpr int64_t mostBytesAtOnce = 256;
  int64_t partialBytes = 0;
  int64_t values = 1;
  for (const Phase &phase : space.reduction->phases) {
    partialBytes = std::max(partialBytes, sumPartialBytes(phase));
    values = std::max(values, std::ssize(phase.partialBytes));
  }
  int64_t lanes = rows.getRowLanes();
  int64_t turns = ceilDiv(rows.getParts(), rows.getReaders());
  double direct = static_cast<double>(turns) + std::log2(rows.getReaders());
  double relayed =
      1 +
      (static_cast<double>(rows.getParts() *
                           roundUp(rows.getRows(), target.subGroupSize)) /
       static_cast<double>(lanes * rows.getWorkItems())) +
      (relayReads / static_cast<double>(lanes * values));
  rows.isRelayed =
      relayed < direct ||
      (turns > 2 && turns * partialBytes * lanes > mostBytesAtOnce);
  rows.slotReads = rows.isRelayed ? relayed : direct;
}

bool sizeRowGroup(Tiling &tiling, const Target &target) {
  tiling.groupSize =
      target.isGroupSizeFixed
          ? target.groupSize
          : roundUp(tiling.rows->getWorkItems(), target.subGroupSize);
  int64_t &slotBytes = tiling.rows->slotBytes;
  for (const Phase &phase : tiling.analysis->space.reduction->phases)
    slotBytes += sumPartialBytes(phase) * roundUp(tiling.rows->getSlots(), 4);
  auto [chunks, stageBytes] = measureStages(tiling, target);
  // Slots may be needed, so they get the budget of the largest work-group, even
  // if fewer work-groups then fit a compute unit. Stages are a choice.
  tiling.slmBudget = target.getSlmBudget(target.groupSize);
  if (chunks == 0)
    return slotBytes <= tiling.slmBudget;
  RowShape &rows = *tiling.rows;
  rows.slotsFollowStages =
      !rows.isHeld && tiling.analysis->space.reduction->phases.size() == 1;
  // The rest of the SLM is for the padding that avoids bank conflicts.
  int64_t bytes = rows.slotsFollowStages
                      ? std::max(slotBytes, stageBytes * 5 / 4)
                      : slotBytes + (stageBytes * 5 / 4);
  bytes += rows.sumDrainBytes();
  // Work-items beyond the box only load, but they raise the budget.
  while (tiling.groupSize < target.groupSize &&
         bytes > target.getSlmBudget(tiling.groupSize))
    tiling.groupSize += target.subGroupSize;
  tiling.slmBudget = target.getSlmBudget(tiling.groupSize);
  return chunks <= 8 * tiling.groupSize && bytes <= tiling.slmBudget;
}

} // namespace

int64_t countRowBytes(const Space &space) {
  int64_t bytes = 0;
  for (const Phase &phase : space.reduction->phases)
    bytes += sumPartialBytes(phase);
  for (const Access &read : space.reads)
    if (read.isPerRow && !read.digits.empty())
      bytes += std::max<int64_t>(read.elementBits / 8, 4);
  return bytes;
}

int64_t countRegisterBytes(const Tiling &tiling) {
  const Reduction &reduction = *tiling.analysis->space.reduction;
  const RowShape &rows = *tiling.rows;
  // A loop's body holds its loads, as a row in registers does its values.
  int64_t pointBytes = rows.isHeld && reduction.phases.size() > 1
                           ? std::max<int64_t>(reduction.heldBytes, 2)
                           : 2;
  return rows.repeats * tiling.sweep.width * pointBytes;
}

std::optional<Tiling> makeRowTiling(const Analysis &analysis,
                                    const std::vector<int64_t> &sizes,
                                    const std::vector<int64_t> &box,
                                    const std::vector<bool> &isStaged,
                                    const Target &target) {
  const Space &space = analysis.space;
  Tiling tiling{.analysis = &analysis,
                .tile = makeTile(space, sizes),
                .rows = RowShape{.box = box}};
  if (!shapeRows(tiling, isStaged, target) ||
      !fitsRegisters(tiling, isStaged, target) ||
      (space.reduction->isOrdered && !keepsOrder(tiling)) ||
      !shapeReads(tiling, isStaged, target))
    return std::nullopt;

  SweepShape &sweep = tiling.sweep;
  findStrip(analysis, tiling.tile, sweep);
  sweep.granule = sweep.width;
  sweep.vectorsPerRow = ceilDiv(sweep.stripElements, sweep.width);
  for (int64_t size : sizes)
    sweep.rows *= size;
  sweep.rows /= sweep.stripElements;
  shapeDrains(tiling);
  chooseRelay(space, target, *tiling.rows);
  if (!sizeRowGroup(tiling, target))
    return std::nullopt;
  return tiling;
}

} // namespace gpuprim
