// Prices a tiling. Every weight is the number of bytes that a compute unit
// could have moved in the same time.
#include "Cost.h"

#include "gpuprim/Support/Checked.h"

#include <algorithm>
#include <cmath>

namespace gpuprim {

namespace {

// In sectors, for each run in memory.
constexpr double readRunWeight = 1;
constexpr double writeRunWeight = 0.28;
/// If it spreads over one more cache line than it needs.
constexpr double straddleWeight = 0.5;
constexpr double raggedRowWeight = 3;
/// For each byte that a tile loads beyond its share, mostly from the cache.
constexpr double overlapWeight = 0.35;
/// For each byte of much reused inputs that tiles take from the last cache,
/// past as many as a copy of the output would move.
constexpr double refetchWeight = 0.12;
/// For each cache line that a sub-group's load touches.
constexpr double cacheLineWeight = 12;

constexpr double groupWeight = 160;
constexpr double threadWeight = 1.3;
constexpr double itemWeight = 0.6;
/// For each element that a work-item picks out of SLM.
constexpr double slmElementWeight = 0.05;
/// For each item, if its addresses take divisions or its chunk is realigned.
constexpr double detourWeight = 0.25;
/// In a loop, addresses and sums that items do not share also hold registers.
constexpr double loopDetourWeight = 3;
/// For each load of a small input that every step of a loop repeats.
constexpr double reloadWeight = 1.2;
/// For each element, if it takes arithmetic that a stage would have done.
constexpr double repeatedWorkWeight = 0.3;
/// As a share of the whole, for each of a work-item's items in the sweep. Long
/// work-items take many registers, and stores wait behind one another.
constexpr double roundShare = 0.028;
/// The same, for the square of the bytes that it loads beyond the free ones.
constexpr double registerShare = 3e-5;
constexpr double freeBytesPerThread = 48;
/// The same, if a work-item moved nothing: with a barrier between its loads and
/// stores, it must move `busyBytesPerThread` to keep the memory busy.
constexpr double starvationShare = 0.1;
constexpr double busyBytesPerThread = 64;
/// As a share of the whole, if work-groups left a compute unit empty.
constexpr double vacancyShare = 0.4;

/// The part of a trip to memory that other work-groups cannot hide.
constexpr double latencyWeight = 12000;
constexpr double barrierWeight = 2000;
/// For each work-group until every compute unit has one.
constexpr double dispatchWeight = 16;
/// For each access in the longest chain that one work-item runs.
constexpr double serialWeight = 60;
constexpr double realignmentAccesses = 25;
constexpr double edgeAccesses = 10;

double toBytes(double elements, const Access &access) {
  return elements * static_cast<double>(access.elementBits) / 8;
}

class CostModel {
public:
  CostModel(const Tiling &tiling, const Target &target)
      : tiling(tiling), analysis(*tiling.analysis), space(analysis.space),
        target(target), sector(static_cast<double>(target.sectorBytes)) {
    for (int axis = 0; axis < space.getAxisCount(); ++axis) {
      double count = std::ceil(analysis.nominalExtents[axis] /
                               static_cast<double>(tiling.tile.sizes[axis]));
      (space.axes[axis].isReduced ? steps : groups) *= count;
      elements *= analysis.nominalExtents[axis];
    }
  }

  Cost estimate() {
    for (const Access &output : space.outputs)
      addOutput(output);
    for (size_t input = 0; input < space.inputs.size(); ++input) {
      usefulBytes += analysis.inputs[input].nominalBytes;
      cost.memory += analysis.inputs[input].nominalBytes;
      if (tiling.inputs[input].stage)
        addStagedInput(input);
      else
        addDirectInput(input);
    }
    cost.memory +=
        refetchWeight *
        std::max(refetchedBytes - (2 * analysis.lead.nominalBytes), 0.0);
    addWorkItems();
    addIdleTime();
    for (double *part : {&cost.memory, &cost.raggedEnds, &cost.gathers,
                         &cost.instructions, &cost.idle})
      *part /= usefulBytes;
    return cost;
  }

private:
  double getRounds(int64_t items) const {
    return static_cast<double>(ceilDiv(items, tiling.groupSize));
  }

  /// What it adds to move `bytes` of an operand in runs of that many elements.
  double getRunCost(const Access &access, double bytes, double run,
                    int64_t alignment, double weight) const {
    double runBytes = toBytes(run, access);
    double needed = std::min(static_cast<double>(target.cacheLineBytes),
                             std::exp2(std::ceil(std::log2(runBytes))));
    double straddles = std::max(
        1 - (toBytes(static_cast<double>(alignment), access) / needed), 0.0);
    return bytes / runBytes *
           (((weight + (straddleWeight * straddles)) * sector) +
            std::max(sector - runBytes, 0.0));
  }

  /// A work-item's items share their address arithmetic if they are whole rows
  /// apart.
  void addItems(int64_t items, int64_t itemsPerRow) {
    itemsPerThread += getRounds(items);
    if (items > itemsPerRow &&
        tiling.groupSize % std::max<int64_t>(itemsPerRow, 1) != 0)
      cost.instructions += groups * steps *
                           (steps > 1 ? loopDetourWeight : detourWeight) *
                           static_cast<double>(items);
  }

  void addIdleItems(int64_t items) {
    cost.instructions +=
        groups * steps * target.idleItemWeight *
        static_cast<double>(roundUp(items, tiling.groupSize) - items);
  }

  void addOutput(const Access &output) {
    const SweepShape &sweep = tiling.sweep;
    double bytes = toBytes(elements, output);
    double row = 1;
    for (int axis : sweep.runAxes)
      row *= analysis.nominalExtents[axis];
    double run = row;
    if (sweep.isCut)
      run /= std::ceil(
          analysis.nominalExtents[sweep.runAxes.back()] /
          static_cast<double>(tiling.tile.sizes[sweep.runAxes.back()]));
    usefulBytes += bytes;
    cost.memory += bytes + getRunCost(output, bytes, run,
                                      std::max(sweep.alignment, sweep.granule),
                                      writeRunWeight);

    if (toBytes(static_cast<double>(sweep.alignment), output) >= sector)
      return;
    bool ownsSectors =
        toBytes(static_cast<double>(sweep.granule), output) >= sector;
    // Looping work-groups drift apart, so the cache joins fewer part sectors.
    double weight = raggedRowWeight * (steps > 1 ? 2 : 1);
    cost.raggedEnds += elements / (ownsSectors ? row : run) * weight * sector;
  }

  void addReadRuns(size_t input) {
    const Geometry &geometry = analysis.inputs[input];
    const Footprint &footprint = tiling.inputs[input].footprint;
    cost.memory += getRunCost(*geometry.access, geometry.nominalBytes,
                              footprint.meanRunElements, footprint.alignment,
                              readRunWeight);
  }

  void addStagedInput(size_t input) {
    const StageShape &stage = *tiling.inputs[input].stage;
    double rounds = getRounds(stage.getItems());
    double chunks = groups * steps * static_cast<double>(stage.getItems());
    double loaded = chunks * static_cast<double>(stage.chunkBytes);
    addReadRuns(input);
    cost.memory += overlapWeight *
                   std::max(loaded - analysis.inputs[input].nominalBytes, 0.0);
    auto picks = static_cast<double>(
        ceilDiv(tiling.sweep.width, analysis.directReads[input].width));
    cost.instructions += groups * steps * slmElementWeight * picks *
                         static_cast<double>(tiling.sweep.getItems());
    if (stage.maxLeadBits != 0) {
      cost.instructions += chunks * 2 * detourWeight;
      serialAccesses += realignmentAccesses;
    }
    addItems(stage.getItems(), stage.chunksPerRow);
    if (analysis.isLarge[input])
      addIdleItems(stage.getItems());
    bytesPerThread += rounds * static_cast<double>(stage.chunkBytes);
    serialAccesses += rounds + (picks * getRounds(tiling.sweep.getItems()) / 2);
    hasBarrier = true;
  }

  void addDirectInput(size_t input) {
    const Geometry &geometry = analysis.inputs[input];
    const SweepShape &sweep = tiling.sweep;
    DirectRead read = analysis.directReads[input];

    // Vectors that wrap around the innermost axis are read lane by lane.
    if (sweep.runAxes.size() > 1 &&
        tiling.tile.sizes[sweep.runAxes[0]] % sweep.width != 0)
      read.width = 1;
    auto width = static_cast<double>(sweep.width);
    auto loads = static_cast<double>(ceilDiv(sweep.width, read.width));
    double lines = toBytes(width * read.laneStride, *geometry.access) /
                   static_cast<double>(target.cacheLineBytes);
    double fewestLines = toBytes(width, *geometry.access) /
                         static_cast<double>(target.cacheLineBytes);
    if (analysis.isLarge[input]) {
      addReadRuns(input);
      if (read.laneStride > 0)
        lines = std::max(lines, width / geometry.digits[0].nominalExtent);
      bytesPerThread +=
          getRounds(sweep.getItems()) * toBytes(width, *geometry.access);
    }
    if (analysis.isRefetched(input)) {
      const Footprint &footprint = tiling.inputs[input].footprint;
      refetchedBytes +=
          groups * steps * footprint.rows *
          toBytes(static_cast<double>(footprint.runElements), *geometry.access);
    }
    lines =
        std::clamp(lines, 1 / static_cast<double>(target.subGroupSize), 1.0);
    cost.gathers += cacheLineWeight * elements / width *
                    std::max((loads * lines) - fewestLines, 0.0);
    if (steps > 1 && !analysis.isLarge[input] && read.laneStride > 0)
      cost.instructions += reloadWeight * loads * elements / width;
    if (geometry.access->stageSavesWork && read.laneStride > 0)
      cost.instructions += repeatedWorkWeight * elements;
    serialAccesses += loads * getRounds(sweep.getItems());
  }

  void addWorkItems() {
    const SweepShape &sweep = tiling.sweep;
    double rounds = getRounds(sweep.getItems());
    addItems(sweep.getItems(), sweep.vectorsPerRow);
    addIdleItems(sweep.getItems());
    double perThread =
        threadWeight +
        (itemsPerThread *
         (itemWeight + (analysis.isFlattened ? detourWeight : 0)));
    cost.instructions +=
        groups * steps *
        (groupWeight + (perThread * static_cast<double>(tiling.groupSize)));

    double excess = std::max(bytesPerThread - freeBytesPerThread, 0.0);
    double vacancy =
        static_cast<double>(target.residentItems % tiling.groupSize) /
        static_cast<double>(target.residentItems);
    // Narrow vectors make short rounds.
    double fullRounds =
        rounds * static_cast<double>(std::min<int64_t>(sweep.width, 4)) / 4;
    cost.instructions += usefulBytes * ((roundShare * fullRounds) +
                                        (registerShare * excess * excess) +
                                        (vacancyShare * vacancy));
    double moved =
        usefulBytes / (groups * steps * static_cast<double>(tiling.groupSize));
    if (hasBarrier && groups > static_cast<double>(target.computeUnits))
      cost.instructions += usefulBytes * starvationShare *
                           std::max(1 - (moved / busyBytesPerThread), 0.0);
    if (sweep.alignment < sweep.granule || sweep.runElements % sweep.width != 0)
      serialAccesses += edgeAccesses;
  }

  void addIdleTime() {
    auto units = static_cast<double>(target.computeUnits);
    if (auto least = static_cast<double>(target.leastBytesPerUnit); least > 0)
      units = std::clamp(std::floor(usefulBytes / least), 1.0, units);
    double imbalance = std::ceil(groups / units) * units / groups;
    // In a loop, a barrier also keeps work-items from running ahead.
    double barrier = steps > 1 ? latencyWeight / 2 : barrierWeight;
    double wait = latencyWeight + (hasBarrier ? barrier : 0) +
                  (serialWeight * (serialAccesses + itemsPerThread));
    // A loop's registers may halve the work-groups that run at once, and one
    // that starts late waits through all of its steps again.
    int64_t items = target.residentItems / (target.hasFixedRegisters ? 1 : 2);
    auto resident =
        static_cast<double>(std::max<int64_t>(items / tiling.groupSize, 1));
    double waves = steps > 1 ? std::ceil(groups / units / resident) : 1;
    cost.idle = (cost.getTotal() * (imbalance - 1)) +
                (units * ((waves * steps * wait) +
                          (dispatchWeight * std::min(groups, units))));
  }

  const Tiling &tiling;
  const Analysis &analysis;
  const Space &space;
  const Target &target;
  double sector;

  double groups = 1;
  double steps = 1;
  double elements = 1;
  double usefulBytes = 0;
  double refetchedBytes = 0;
  double itemsPerThread = 0;
  double bytesPerThread = 0;
  double serialAccesses = 0;
  bool hasBarrier = false;
  Cost cost;
};

} // namespace

Cost estimateCost(const Tiling &tiling, const Target &target) {
  return CostModel(tiling, target).estimate();
}

} // namespace gpuprim
