// Finds a tile's strips, the width of its vectors, and its stages.
#include "Shapes.h"

#include "gpuprim/Support/Checked.h"

#include <numeric>

namespace gpuprim {

namespace {

/// The most elements that one access can move.
int64_t getMaxWidth(const Access &access) {
  return std::clamp<int64_t>(std::min(vectorBytes, access.alignment) * 8 /
                                 access.elementBits,
                             1, maxLanes);
}

std::optional<StageShape> shapeStage(const AccessFacts &input,
                                     const Footprint &footprint,
                                     const Target &target) {
  int64_t elementBits = input.access->elementBits;
  int64_t stripBits = footprint.stripElements * elementBits;
  if (footprint.rows * static_cast<double>(stripBits) >
      static_cast<double>(target.slmBytes * 8))
    return std::nullopt;
  constexpr int64_t vectorBits = vectorBytes * 8;
  int64_t bufferBits = input.access->alignment * 8;
  int64_t chunkBits = std::min(
      {input.hasUnitStride ? footprint.alignment * elementBits : elementBits,
       bufferBits, vectorBits, floorPowerOfTwo(2 * stripBits - 1)});
  StageShape stage{.rows = static_cast<int64_t>(footprint.rows)};
  if (input.hasUnitStride && bufferBits >= vectorBits &&
      stripBits > 3 * chunkBits) {
    stage.maxSkippedBits = vectorBits - chunkBits;
    chunkBits = vectorBits;
  }
  if (chunkBits < std::max<int64_t>(elementBits, 8))
    return std::nullopt;
  stage.chunkBytes = chunkBits / 8;
  stage.chunksPerRow = ceilDiv(stage.maxSkippedBits + stripBits, chunkBits);
  return stage;
}

} // namespace

Tile makeTile(const Space &space, const std::vector<int64_t> &sizes) {
  Tile tile{sizes};
  for (int axis = 0; axis < space.getAxisCount(); ++axis)
    if (sizes[axis] >= space.axes[axis].extent.range().high)
      tile.whole |= setOf(axis);
  return tile;
}

int64_t findStrip(const Analysis &analysis, const Tile &tile,
                  SweepShape &sweep) {
  const AccessFacts &lead = analysis.lead;
  sweep.alignment = lead.baseAlignment;
  int64_t lengthAlignment = 1;
  bool isOpen = true;
  for (size_t digit = 0; digit < lead.digits.size(); ++digit) {
    int axis = lead.access->digits[digit].coordinate.asVariable();
    int64_t alignment = lead.digits[digit].alignment;
    isOpen = isOpen && axis >= 0 &&
             (digit == 0 ||
              (lead.digits[digit].continuesInner && tile.sizes[axis] > 1));
    if (isOpen) {
      sweep.stripAxes.push_back(axis);
      sweep.stripElements *= tile.sizes[axis];
      sweep.isCut = !tile.isWhole(axis);
      lengthAlignment = getAlignment(
          lengthAlignment *
          knownAlignment(analysis.space.axes[axis].extent, maxAlignment));
      alignment *= sweep.isCut ? getAlignment(tile.sizes[axis]) : maxAlignment;
      isOpen = !sweep.isCut;
    }
    sweep.alignment = std::min(sweep.alignment, alignment);
  }
  return lengthAlignment;
}

int64_t getCommonWidth(const Analysis &analysis,
                       const std::vector<bool> &isStaged,
                       const Target &target) {
  const Space &space = analysis.space;

  int64_t width = analysis.lead.hasUnitStride ? maxLanes : 1;
  for (const Access &output : space.writes)
    if (!output.isPerRow && output.isValid != 0)
      width = std::min(width, getMaxWidth(output));
  // A vector that leaves in many pieces writes each of its sectors many times.
  for (int64_t keyed : analysis.keyedWidths)
    width = std::min(width, keyed);
  for (size_t input = 0; input < space.reads.size(); ++input) {
    const DirectRead &read = analysis.directReads[input];
    bool limits =
        analysis.isLarge[input] ||
        (read.width < width &&
         read.width * space.reads[input].elementBits < vectorBytes * 8);
    if (!isStaged[input] && !space.reads[input].isPerRow &&
        read.laneStride == 1 && limits)
      width = std::min(width, vectorBytes * 8 / space.reads[input].elementBits);
    // A work-item's chunks should not fill much more than a sector.
    if (!isStaged[input] && analysis.isLarge[input] && read.chunkLanes != 0)
      width = std::min(width, 2 * read.chunkLanes);
    // Each lane is a load of its own, which touches fewer cache lines if a
    // sub-group's lanes lie close. Stores of 8 bytes are still efficient.
    if (read.isKeyedByLane && !isStaged[input])
      width = std::min(width,
                       std::max<int64_t>(64 / space.getLead().elementBits, 1));
  }
  // A work-item computes its lanes in turn, so costly ones are better spread
  // over work-items that would otherwise idle.
  double elements = analysis.lead.nominalBytes * 8 /
                    static_cast<double>(space.getLead().elementBits);
  while (space.isCostly && width > 2 &&
         2 * elements < static_cast<double>(width * target.computeUnits *
                                            target.residentWorkItems))
    width /= 2;
  return width;
}

std::optional<int64_t> findPeriod(const Tiling &tiling, VariableSet axes) {
  const SweepShape &sweep = tiling.sweep;
  VariableSet left = axes & tiling.tile.getVaryingAxes();
  int64_t elements = 1;
  for (int axis : sweep.stripAxes) {
    if (left == 0)
      return elements / std::gcd(elements, sweep.width);
    left &= ~setOf(axis);
    elements *= tiling.tile.sizes[axis];
  }
  if (left != 0 || sweep.rows == 1 || sweep.alignment < sweep.granule)
    return std::nullopt;
  return std::max<int64_t>(sweep.vectorsPerRow, 1);
}

bool shapeReads(Tiling &tiling, const std::vector<bool> &isStaged,
                const Target &target) {
  tiling.reads.reserve(isStaged.size());
  for (size_t number = 0; number < isStaged.size(); ++number) {
    const WholeTable *table = tiling.analysis->wholeTables[number].get();
    const AccessFacts &facts = table && isStaged[number]
                                   ? table->facts
                                   : tiling.analysis->reads[number];
    ReadTiling input{.footprint = getFootprint(facts, tiling.tile),
                     .facts = &facts};
    if (isStaged[number]) {
      // Any other table's stage takes one set of keys for the whole tile.
      if (!table &&
          (facts.access->getKeyAxes() & tiling.tile.getVaryingAxes()) != 0)
        return false;
      input.stage = shapeStage(facts, input.footprint, target);
      if (!input.stage)
        return false;
    }
    tiling.reads.push_back(std::move(input));
  }
  return true;
}

StageLoad measureStages(const Tiling &tiling, const Target &target) {
  StageLoad load;
  for (const ReadTiling &input : tiling.reads) {
    if (!input.stage)
      continue;
    int64_t loads = input.stage->getItems();
    if (input.stage->shiftsWords())
      loads = ceilDiv(loads * target.subGroupSize, target.subGroupSize - 1);
    load.items = std::max(load.items, loads);
    load.slmBytes +=
        roundUp(input.stage->rows * input.stage->getRowBytes(), vectorBytes);
  }
  return load;
}

} // namespace gpuprim
