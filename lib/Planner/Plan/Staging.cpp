// Works out the addresses of a stage.
//
// A row is loaded in aligned chunks wherever it starts, and moved down as it is
// written to SLM. So an element's place in SLM does not depend on how the input
// is aligned, and the sweep finds it with a sum of products.
#include "Staging.h"

#include "Deals.h"

#include <algorithm>
#include <numeric>

namespace gpuprim {

Staging::Staging(const Tiling &tiling, const Grid &grid, size_t input,
                 std::span<const IndexExpr> sweepLocals, int64_t slmOffset,
                 int64_t maxBytes, const Target &target)
    : tiling(tiling), space(tiling.analysis->space), grid(grid),
      access(*tiling.reads[input].facts->access),
      footprint(tiling.reads[input].footprint),
      shape(*tiling.reads[input].stage), slmOffset(slmOffset),
      stage{.input = input,
            .takesKeys = !access.keyedDigits.empty(),
            .chunkBytes = shape.chunkBytes,
            .isBranchFree = loadsWithoutBranch(access.bufferBytes,
                                               shape.chunkBytes, target),
            .savesWork = access.stageSavesWork} {
  for (size_t digit = 0; digit < access.digits.size(); ++digit) {
    bool moves =
        footprint.hasBand(digit) && footprint.covers[digit].multiple != 0;
    bandStarts.push_back(moves ? getBandStart(access.digits[digit].coordinate,
                                              tiling.tile, grid.origins)
                               : 0);
  }
  listRowIndices();

  SlmAccesses writes = describeLoads();
  Position position = locate(sweepLocals);
  SlmAccesses reads{position.row, floorDiv(position.bitInRow, 8),
                    tiling.sweep.getItems(), tiling.sweep.width,
                    access.elementBits};
  constexpr double freeShare = 0.4;
  auto stages = std::ranges::count_if(tiling.reads, [](const ReadTiling &read) {
    return read.stage.has_value();
  });
  std::tie(layout, stage.slmCycles) = chooseSlmLayout(
      space, shape, writes, reads, maxBytes,
      freeShare * countCopyCycles(tiling, target) / static_cast<double>(stages),
      target);
  IndexExpr byte =
      layout.getByteOffset(writes.row, writes.byteInRow) + slmOffset;
  stage.store =
      splitIntoPieces({byte * 8, 1, writes.lanes, writes.laneBits}, target);
  dealChunks(target);
  reserveSlm(maxBytes);
}

void Staging::dealChunks(const Target &target) {
  int64_t size = target.subGroupSize;
  // A sub-group's last work-item has no neighbour to take bits from. It loads
  // the next sub-group's first chunk, only to hand on a word of it.
  int64_t helpers = stage.shift == 0 ? 0 : 1;
  IndexExpr workItem = makeCounter(WorkItemVariable, tiling.groupSize);
  IndexExpr position =
      floorDiv(workItem, size) * (size - helpers) + floorMod(workItem, size);

  int64_t capacity = tiling.groupSize / size * (size - helpers);
  StepChooser chooser(shape.getItems(), capacity, size);
  for (const IndexExpr *expr : {&stage.source, &stage.isNeeded, &stage.shift})
    chooser.add(*expr);
  chooser.add(stage.store);
  chooser.addInstructions(2 * helpers * stage.getWords());
  int64_t step = chooser.choose(1, countCopyCycles(tiling, target));
  stage.deal = dealUnrolled(shape.getItems(), position, step);
  stage.deal.instructions = chooser.countInstructions(step);
  if (helpers == 0)
    return;
  stage.isStored = isBelow(floorMod(workItem, size), size - 1);
  if (step < capacity)
    stage.isStored *= stage.deal.takesPart;
  stage.deal.takesPart = isAtMost(position, step);
}

void Staging::listRowIndices() {
  VariableSet listed = 0;
  for (size_t digit = footprint.stripDigits; digit < access.digits.size();
       ++digit) {
    if (footprint.hasBand(digit)) {
      rowIndices.push_back(
          {.digit = digit, .count = footprint.covers[digit].span});
      continue;
    }
    VariableSet axes = access.digits[digit].coordinate.variables() &
                       footprint.rowAxes & ~listed;
    for (int axis : sortAxes(axes, access))
      rowIndices.push_back({.axis = axis, .count = tiling.tile.getReach(axis)});
    listed |= axes;
  }

  // In SLM the rows follow the output's order, which the sweep walks in.
  int64_t stride = 1;
  std::vector<bool> isPlaced(rowIndices.size());
  for (int axis : sortAxes(access.variables(), space.getLead())) {
    for (size_t number = 0; number < rowIndices.size(); ++number) {
      RowIndex &index = rowIndices[number];
      bool usesAxis =
          index.axis < 0 ? access.digits[index.digit].coordinate.dependsOn(axis)
                         : index.axis == axis;
      if (!usesAxis || isPlaced[number])
        continue;
      isPlaced[number] = true;
      index.stride = std::exchange(stride, stride * index.count);
    }
  }
}

Staging::Position Staging::locate(std::span<const IndexExpr> locals) const {
  auto getInBand = [&](size_t digit) {
    return grid.at(access.digits[digit].coordinate, locals) - bandStarts[digit];
  };
  Position position{.bitInRow = shape.getFrontBytes() * 8};
  IndexExpr stride = access.elementBits;
  for (size_t digit = 0; digit < footprint.stripDigits; ++digit) {
    position.bitInRow += getInBand(digit) * stride;
    stride *= access.digits[digit].extent;
  }
  for (const RowIndex &index : rowIndices)
    position.row +=
        (index.axis < 0 ? getInBand(index.digit) : locals[index.axis]) *
        index.stride;
  return position;
}

SlmAccesses Staging::describeLoads() {
  DigitReader item(makeCounter(ItemVariable, shape.getItems()));
  IndexExpr chunk = item.take(shape.chunksPerRow);
  std::vector<IndexExpr> locals(space.axes.size());
  std::vector<IndexExpr> coordinates = bandStarts;
  IndexExpr row = 0;
  for (const RowIndex &index : rowIndices) {
    IndexExpr value =
        &index == &rowIndices.back() ? item.takeRest() : item.take(index.count);
    (index.axis < 0 ? coordinates[index.digit] : locals[index.axis]) += value;
    row += value * index.stride;
  }

  bool mayLeave = access.isInside != 1;
  stage.isNeeded = grid.isInside(space, footprint.rowAxes, locals);
  IndexExpr rowStart = access.base + access.getKeyedOffset();
  for (size_t digit = 0; digit < access.digits.size(); ++digit) {
    const Digit &source = access.digits[digit];
    if (!footprint.hasBand(digit))
      coordinates[digit] = grid.at(source.coordinate, locals);
    if (digit >= footprint.stripDigits &&
        (mayLeave || footprint.hasBand(digit)))
      stage.isNeeded *= isAtMost(0, coordinates[digit]) *
                        isBelow(coordinates[digit], source.extent);
    rowStart += coordinates[digit] * source.stride;
  }

  // The strip's last digit may end before its band does.
  size_t last = footprint.stripDigits - 1;
  IndexExpr stepBits = access.elementBits;
  for (size_t digit = 0; digit < last; ++digit)
    stepBits *= access.digits[digit].extent;
  int64_t chunkBits = stage.chunkBytes * 8;
  IndexExpr rowBits = rowStart * access.elementBits;
  IndexExpr skipped =
      shape.maxSkippedBits == 0 ? 0 : floorMod(rowBits, chunkBits);
  IndexExpr bitInStrip = chunk * chunkBits - skipped;
  stage.isNeeded *=
      isBelow(bitInStrip, stepBits * footprint.covers[last].span) *
      isBelow(bitInStrip,
              stepBits * (access.digits[last].extent - bandStarts[last]));
  stage.source =
      (floorDiv(rowBits, chunkBits) + chunk * access.digits[0].stride) *
      stage.chunkBytes;
  stage.shift = floorMod(skipped, 32);
  if (floorMod(access.bufferBytes, stage.chunkBytes) != 0)
    stage.bufferBytes = access.bufferBytes;
  if (mayLeave || access.endsInBlock)
    stage.isNeeded *= isBelow(stage.source, access.bufferBytes);
  // A reversed index is below 0 in the lead's padding.
  if (mayLeave || access.isValid != 1)
    stage.isNeeded *= isAtMost(0, stage.source);
  if (access.isValid != 1)
    stage.isNeeded *=
        mayBeValid(locals) *
        isBelow(0, bitInStrip + chunkBits + stepBits * bandStarts[last]);

  int64_t wordBytes = stage.getWordBytes();
  int64_t words = stage.getWords();
  IndexExpr byteInRow = chunk * stage.chunkBytes + shape.getFrontBytes() -
                        floorDiv(skipped, 32) * 4 +
                        makeCounter(LaneVariable, words) * wordBytes;
  return {row, byteInRow, shape.getItems(), words, wordBytes * 8};
}

IndexExpr Staging::mayBeValid(std::span<const IndexExpr> locals) const {
  if (access.isValid.isConstant())
    return access.isValid;
  VariableSet unknown = tiling.tile.getVaryingAxes() & ~footprint.rowAxes;
  IndexExpr holds = 1;
  for (const AtomRef &factor : getFactors(access.isValid.terms().front().atom))
    if ((factor->variables & unknown) == 0)
      holds *= grid.at(IndexExpr({1, factor}), locals);
  return holds;
}

/// In the lead's padding, the sweep may read past a digit's end. A little spare
/// SLM makes those reads harmless, and saves a test for each element. Reads
/// that may lie before a digit's start, or far past its end, keep the test.
void Staging::reserveSlm(int64_t maxBytes) {
  int64_t spareRows = 0;
  int64_t spareBits = 0;
  bool mayPrecede = false;
  int64_t stepBits = access.elementBits;
  auto getExcess = [&](size_t digit) -> int64_t {
    const Cover &cover = footprint.covers[digit];
    Range range = access.digits[digit].coordinate.range();
    if (access.isInside == 1 || cover.multiple != 0)
      return 0;
    mayPrecede |= range.low < 0;
    return std::clamp<int64_t>(range.high + 1 - cover.span, 0, 8 * maxBytes);
  };
  for (size_t digit = 0; digit < footprint.stripDigits; ++digit) {
    spareBits += getExcess(digit) * stepBits;
    stepBits *= footprint.covers[digit].span;
  }
  for (const RowIndex &index : rowIndices)
    if (index.axis < 0)
      spareRows += getExcess(index.digit) * index.stride;

  constexpr int64_t mostSpareBytes = 512;
  int64_t used = layout.getByteOffset<int64_t>(shape.rows, 0);
  int64_t spared =
      layout.getByteOffset(shape.rows + spareRows, ceilDiv(spareBits, 8));
  guardsReads =
      mayPrecede || spared > std::min(used + mostSpareBytes, maxBytes);
  slmBytes = roundUp(guardsReads ? used : spared, vectorBytes);
}

LaneAccess Staging::find(std::span<const IndexExpr> locals) const {
  Position position = locate(locals);
  IndexExpr byte =
      layout.getByteOffset(position.row, floorDiv(position.bitInRow, 8));
  return {(byte + slmOffset) * 8 + floorMod(position.bitInRow, 8),
          guardsReads ? grid.at(space.isLogical * access.isValid, locals) : 1};
}

} // namespace gpuprim
