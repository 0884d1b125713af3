// Gives a sweep its loads, stores and conditions.
#include "SweepBuilder.h"

#include <algorithm>

namespace gpuprim {

/// The most bytes that a work-item loads with `Load::Timing::Early`.
constexpr int64_t maxEarlyBytes = 256;

/// If all of a work-item's items take the same pieces, restates those for the
/// work-item. It may be idle, so they are then tested against the buffer's
/// ends.
static bool shareAmongItems(Pieces &pieces, const Deal &deal,
                            const IndexExpr &bufferBytes) {
  if (deal.items.size() < 2 || bufferBytes.range().low < pieces.getBytes())
    return false;
  std::vector<Pieces::Piece> shared;
  for (const Pieces::Piece &piece : pieces.pieces) {
    if (!isSameForAll(piece.byteOffset, deal) ||
        !isSameForAll(piece.bitInByte, deal))
      return false;
    IndexExpr offset = getAtItem(piece.byteOffset, deal.items.front());
    shared.push_back({offset, getAtItem(piece.bitInByte, deal.items.front()),
                      isAtMost(0, offset) *
                          isAtMost(offset + pieces.getBytes(), bufferBytes)});
  }
  pieces.pieces = std::move(shared);
  return true;
}

int64_t SweepBuilder::planStages(std::span<const IndexExpr> locals,
                                 int64_t spareBytes) {
  int64_t packedBytes = 0;
  for (const ReadTiling &input : tiling.reads)
    if (input.stage)
      packedBytes += input.stage->rows * input.stage->getRowBytes();
  int64_t freeBytes = tiling.slmBudget - spareBytes;
  int64_t slmOffset = 0;
  for (size_t input = 0; input < tiling.reads.size(); ++input) {
    const std::optional<StageShape> &stage = tiling.reads[input].stage;
    if (!stage)
      continue;
    int64_t share =
        freeBytes * stage->rows * stage->getRowBytes() / packedBytes;
    slmOffset += stagings[input]
                     .emplace(tiling, grid, input, locals, slmOffset,
                              share - (share % vectorBytes), target)
                     .getSlmBytes();
  }
  return slmOffset;
}

std::vector<Stage> SweepBuilder::getStages(const Operands &operands) const {
  std::vector<Stage> stages;
  for (size_t input = 0; input < stagings.size(); ++input)
    if (const std::optional<Staging> &staging = stagings[input];
        staging && operands.reads[input])
      stages.push_back(staging->getStage());
  return stages;
}

LaneAccess SweepBuilder::locate(const Access &access, const Place &place,
                                int64_t width) const {
  IndexExpr offset = place.getOffset
                         ? place.getOffset(access)
                         : grid.at(access.getOffset(), place.locals);
  return {(offset + access.getKeyedOffset()) * access.elementBits,
          grid.at(access.isInside, place.locals),
          width,
          access.elementBits,
          access.alignment,
          getKeyWidth(access, place, width)};
}

int64_t SweepBuilder::getKeyWidth(const Access &access, const Place &place,
                                  int64_t lanes) const {
  if (!access.isKeyed)
    return lanes;
  // A lane that is no point has no keys for its neighbours to take.
  int64_t width =
      getUniformWidth(grid.at(space.isLogical, place.locals) * place.exists,
                      LaneVariable, lanes, lanes);
  for (const IndexExpr &source : access.keySources)
    width = getUniformWidth(grid.at(source, place.locals), LaneVariable, lanes,
                            width);
  return width;
}

/// Large inputs, and elements that all lanes share, are loaded early until
/// `earlyBytes` runs out.
Load::Timing SweepBuilder::chooseTiming(size_t input, const LaneAccess &access,
                                        const Deal &deal,
                                        int64_t &earlyBytes) const {
  if (stagings[input] || space.reads[input].isKeyed)
    return Load::Timing::AtFirstUse;
  if (access.bitOffset.variables() == 0 && access.condition == 1)
    return Load::Timing::Once;
  bool isShared = !access.bitOffset.dependsOn(LaneVariable);
  if (!isShared && !tiling.analysis->isLarge[input])
    return Load::Timing::AtFirstUse;
  earlyBytes -= std::ssize(deal.items) *
                (isShared ? 4 : access.lanes * access.laneBits / 8);
  return earlyBytes >= 0 ? Load::Timing::Early : Load::Timing::AtFirstUse;
}

void SweepBuilder::addLoad(Sweep &sweep, size_t input, const Place &place,
                           bool isMain, int64_t &earlyBytes) const {
  const Access &read = space.reads[input];
  const std::optional<Staging> &staging = stagings[input];
  LaneAccess access =
      staging ? staging->find(place.locals) : locate(read, place, sweep.width);
  access.lanes = sweep.width;
  access.laneBits = read.elementBits;
  if (staging && tiling.analysis->wholeTables[input])
    access.keyWidth = getKeyWidth(read, place, sweep.width);
  if (place.exists.dependsOn(LaneVariable) &&
      access.bitOffset.dependsOn(LaneVariable))
    access.condition *= place.exists;
  Load &load = sweep.loads[input];
  load = {.pieces = splitIntoPieces(access, target),
          .isStaged = staging.has_value(),
          .timing = chooseTiming(input, access, sweep.deal, earlyBytes),
          .checksKeys = grid.at(read.checksKeys, place.locals)};
  if (!staging && !read.isKeyed && isMain && !tiling.rows &&
      shareAmongItems(load.pieces, sweep.deal, read.bufferBytes)) {
    load.timing = Load::Timing::Once;
  } else if (!staging && !read.isKeyed && isMain)
    load.pieces.chunkBytes =
        chooseChunkBytes(load.pieces, sweep.deal, read.getBufferAlignment());
  if (int64_t bytes = load.pieces.chunkBytes) {
    load.timing = Load::Timing::Early;
    load.isPossible = isAtMost(bytes, read.bufferBytes);
    load.lastChunk = read.bufferBytes - bytes;
    return;
  }
  if (!read.isKeyed && load.timing != Load::Timing::Once)
    borrowPieces(load.pieces);
  int64_t bytes = load.pieces.getBytes();
  if (!staging && read.mayBeEmpty)
    load.isPossible = isAtMost(bytes, read.bufferBytes);
  sweep.isBranchFree &= loadsWithoutBranch(read.bufferBytes, bytes, target);
}

void SweepBuilder::addStore(Sweep &sweep, size_t output,
                            const Place &place) const {
  const Access &write = space.writes[output];
  IndexExpr exists = place.exists.dependsOn(LaneVariable) ? place.exists : 1;
  // A dense 4-bit tensor's only spare half byte is its last. Store a zero
  // there.
  if (write.elementBits < 8 && !write.hasGaps)
    sweep.hasValue *= std::exchange(exists, 1);
  if (write.coversPadding)
    sweep.hasValue *= grid.at(space.isLogical, place.locals);
  LaneAccess access = locate(write, place, sweep.width);
  access.condition *= exists;
  sweep.stores[output] = splitIntoPieces(access, target);
}

Sweep SweepBuilder::makeSweep(Deal deal, int64_t width, const Place &place,
                              const Operands &operands, bool isMain) const {
  Sweep sweep{.deal = std::move(deal),
              .width = width,
              .isActive = getAtLane(place.exists, 0),
              .isPoint = grid.at(space.isLogical, place.locals),
              .isBranchFree = true,
              .loads = std::vector<Load>(space.reads.size()),
              .stores = std::vector<Pieces>(space.writes.size())};
  if (place.exists.dependsOn(LaneVariable))
    sweep.isPoint *= place.exists;
  if (tiling.rows)
    sweep.joinsRow = grid.at(space.isLogical, place.locals) *
                     place.isInRow.value_or(place.exists);
  int64_t earlyBytes =
      isMain ? std::min(maxEarlyBytes, target.registerBytes / 2) : -1;
  for (size_t input = 0; input < space.reads.size(); ++input)
    if (operands.reads[input])
      addLoad(sweep, input, place, isMain, earlyBytes);
  for (const IndexExpr &index : space.indices)
    sweep.indices.push_back(grid.at(index, place.locals));
  for (size_t output = 0; output < space.writes.size(); ++output)
    if (operands.writes[output])
      addStore(sweep, output, place);
  return sweep;
}

} // namespace gpuprim
