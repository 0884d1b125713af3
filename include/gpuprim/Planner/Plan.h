// The planner's result: every decision for one problem. The emitter, the
// traffic count and the tests' simulator read it, and decide nothing.
//
// A work-group takes one tile. It first copies the tile's part of some inputs
// to shared local memory (SLM), each in its own memory order: the stages. Then
// it sweeps the tile in the lead's order, computing a vector at a time.
//
// To transpose a 64x64 matrix of f32 in tiles of 32x32, with 128 work-items, a
// plan says this of work-group g, work-item w and item i, in bytes:
//
//   groups       4
//   stage        256 items of 16 bytes, of which w takes w and w + 128
//     source     8192 (g % 2) + 128 (g / 2) + 256 (i / 8) + 16 (i % 8)
//     store      4 pieces in SLM, from 132 (i / 8) + 16 (i % 8) on
//   main sweep   256 items of 4 lanes, dealt in the same way
//     load       4 pieces in SLM, 132 apart, from 528 (i % 8) + 4 (i / 8) on
//     store      1 piece at 128 (g % 2) + 8192 (g / 2) + 256 (i / 8)
//                + 16 (i % 8)
//
// The rows in SLM are 132 bytes apart, so that a column lies in many banks.
//
// Stages and sweeps make a pass. A work-group that reduces takes whole rows, a
// tile at each step, and makes a pass for each phase. If one tile holds the
// rows, one pass serves all phases, and the rows wait in registers. One that
// does not reduce makes a pass for each order in which its outputs lie. Each
// pass lays out its stages anew.
#pragma once

#include "gpuprim/Index/IndexExpr.h"
#include "gpuprim/Layout/Layout.h"

#include <algorithm>

namespace gpuprim {

/// The widest access that a work-item makes, and the alignment of SLM.
constexpr int64_t vectorBytes = 16;

/// The variables of a plan's expressions. Lower ids are the planner's axes.
enum PlanVariable : uint8_t {
  /// The first key of a gather or a scatter. The others follow.
  KeyVariable = 58 - kMaxRank,
  /// The work-group.
  GroupVariable = 58,
  /// The step: which of its tiles a reduction's work-group is at.
  StepVariable,
  /// The work-item in its group.
  WorkItemVariable,
  /// The round: the counter of a deal's loop.
  RoundVariable,
  /// A unit of work in a tile: a chunk to stage, or a vector.
  ItemVariable,
  /// A position in an item's vector.
  LaneVariable,
};

constexpr VariableSet axisVariables = setOf(KeyVariable) - 1;
constexpr VariableSet keyVariables = setOf(GroupVariable) - setOf(KeyVariable);

/// `expr` at one lane. Divisions are stated through those of lane 0, so that
/// the other lanes cost a comparison each.
IndexExpr getAtLane(const IndexExpr &expr, int64_t lane);

inline IndexExpr getAtItem(const IndexExpr &expr, const IndexExpr &item) {
  return substitute(expr, ItemVariable, item);
}

/// How the work-items of a group share out `count` items.
struct Deal {
  int64_t count = 0;
  /// The items that a work-item takes in one round. Each has code of its own.
  std::vector<IndexExpr> items;
  int64_t rounds = 1;
  /// Fails for a work-item that takes no item at all.
  IndexExpr takesPart = 1;
  /// About how many instructions all work-items run, where that is counted.
  int64_t instructions = 0;

  /// A work-item's last item may be past the end.
  IndexExpr has(const IndexExpr &item) const {
    return isBelow(item, count) * takesPart;
  }
};

/// Whether `expr` is the same for all items that a work-item takes in a round.
bool isSameForAll(const IndexExpr &expr, const Deal &deal);

/// An item's lanes, split into the pieces that one instruction each moves.
struct Pieces {
  /// Makes a piece a copy of the piece `after` where `takesAfter` holds, and
  /// else of the piece `before`. Both of those are loaded.
  struct Borrowing {
    size_t before;
    size_t after;
    IndexExpr takesAfter;
  };

  struct Piece {
    IndexExpr byteOffset;
    /// Where a single 4-bit lane lies in its byte.
    IndexExpr bitInByte;
    /// Where this fails a store is left out, and a load reads offset 0.
    IndexExpr condition;
    /// If set, the piece needs no load of its own.
    std::optional<Borrowing> borrowing = std::nullopt;
  };

  /// Lanes in each piece.
  int64_t width = 1;
  int64_t laneBits = 0;
  int64_t alignment = 1;
  /// Holds a single piece if all lanes access the same element, and none if the
  /// sweep leaves this operand alone. A piece takes the keys of its first lane.
  std::vector<Piece> pieces;
  /// If not 0, a piece of one lane is picked from the aligned chunk of this
  /// size that holds it. An item's pieces have fixed places in few chunks.
  int64_t chunkBytes = 0;
  /// Whether 4-bit lanes are packed and unpacked by shifts of whole words.
  bool shiftsWords = false;

  bool isUsed() const { return !pieces.empty(); }
  int64_t getBytes() const { return (width * laneBits + 7) / 8; }
};

/// Copies an input's footprint to SLM. An item is an aligned chunk of the
/// input, and its lanes are words of up to 4 bytes.
struct Stage {
  size_t input = 0;
  /// Whether it gathers, by the keys that `Pass::origin` has for the input.
  bool takesKeys = false;
  Deal deal;
  int64_t chunkBytes = 0;
  /// The chunk's byte offset in the input.
  IndexExpr source;
  IndexExpr isNeeded;
  /// Whether a chunk that is not needed is read at offset 0, with no branch.
  bool isBranchFree = false;
  /// Set if the buffer may end inside a chunk, which is then read by bytes.
  std::optional<IndexExpr> bufferBytes;
  /// The bits, under 32, by which the chunk moves down so that its row starts
  /// on a word. The bits that move in are those of the next work-item's chunk.
  IndexExpr shift;
  /// Fails for a work-item that loads a chunk only to give its neighbour those
  /// bits.
  IndexExpr isStored = 1;
  /// Whether the stage does the arithmetic of `Read::stageSavesWork`.
  bool savesWork = false;
  Pieces store;
  /// About how long SLM takes for a tile's stores and the main sweep's loads.
  double slmCycles = 0;

  int64_t getWordBytes() const { return std::min<int64_t>(chunkBytes, 4); }
  int64_t getWords() const { return chunkBytes / getWordBytes(); }
};

/// How a sweep gets an input's elements.
struct Load {
  enum class Timing : uint8_t {
    /// The same elements, such as a column's scales, serve all of a work-item's
    /// items. So does what is computed from them.
    Once,
    /// Before the stages are stored, so that all loads are in flight together.
    Early,
    AtFirstUse
  };

  /// In SLM if staged, else in the input.
  Pieces pieces;
  bool isStaged = false;
  Timing timing = Timing::AtFirstUse;
  /// Fails if the buffer is too small for a piece even at offset 0.
  IndexExpr isPossible = 1;
  /// Where this fails a lane reads nothing, so its keys may be anything.
  IndexExpr checksKeys = 1;
  /// If it takes chunks, the offset of the buffer's last, to which it clamps.
  IndexExpr lastChunk;
};

/// Computes and stores elements. An item is `width` of them, one a lane.
struct Sweep {
  Deal deal;
  int64_t width = 1;
  /// Whether the tile needs this sweep at all.
  IndexExpr isNeeded = 1;
  /// Whether an item has anything to do.
  IndexExpr isActive;
  /// Whether a lane of an active item is a point of the domain. One that is not
  /// cannot fault.
  IndexExpr isPoint = 1;
  /// In a reduction, where this fails a lane adds nothing to its row. It may
  /// hold in a row that does not exist, whose results no one takes.
  IndexExpr joinsRow = 1;
  /// Whether the loads of an idle item read offset 0, with no branch.
  bool isBranchFree = false;
  /// One for each read.
  std::vector<Load> loads;
  /// The values of `Problem::indices`.
  std::vector<IndexExpr> indices;
  /// Where this fails a lane is padding, and its results are zero.
  IndexExpr hasValue = 1;
  /// One for each write.
  std::vector<Pieces> stores;
};

/// Brings an output's strip through SLM, so that short, odd rows leave in whole
/// vectors. The sweep stores what belongs at `start` to `slmOffset`, and so on.
struct Drain {
  size_t output = 0;
  int64_t slmOffset = 0;
  /// Aligned to a vector. The last tile's `bytes` may end inside one.
  IndexExpr start;
  IndexExpr bytes;
  /// An item is a vector.
  Deal deal;
};

/// One trip over a work-group's tiles, which reads each input at most once.
struct Pass {
  /// If a stage takes keys: a sweep of the tile's first element alone, with no
  /// stages or stores.
  std::optional<Sweep> origin;
  std::vector<Stage> stages;
  /// Takes whole, aligned vectors.
  Sweep main;
  /// The edge sweeps, which take what is left at the ends of misaligned rows.
  /// In a reduction they follow the last step.
  std::vector<Sweep> edges;
  /// Whether the stages load the next step's tile while this one is swept.
  bool loadsAhead = false;
  /// Whether it takes the steps from the last to the first, and so starts with
  /// what the pass before has left in the cache.
  bool isReversed = false;
  /// How many of a reduction's phases it does.
  size_t phases = 1;
};

/// How the work-items that share a row bring their partial results together. A
/// work-item stays with the same rows throughout, and ends with their results.
///
/// It combines its lanes first, then with others of its sub-group by shuffles,
/// and last through slots in SLM. The order is fixed, so results repeat.
struct Rows {
  struct Slot {
    /// Over the work-item, and the lane of `sweep`.
    IndexExpr number;
    IndexExpr exists;
  };

  /// Has one work-item combine a row's slots into the first, so that the others
  /// need not each read them all. It has no lanes.
  struct Relay {
    Slot first;
    /// Each stands for a slot in each round.
    std::vector<Slot> others;
  };

  /// Reads and writes what is per row. A work-item has one item, whose lanes
  /// are its rows.
  Sweep sweep;
  /// For each lane of a main sweep, its row. An edge sweep has only one.
  std::vector<int64_t> rowOfLane;
  /// Work-item w combines with w xor each of these in turn.
  std::vector<int64_t> shuffles;

  /// Slots for each combined value, or 0 if shuffles reach the whole row.
  int64_t slots = 0;
  /// For each phase, where in SLM the slots of each of its values start. If one
  /// phase loops over tiles, they may lie where its stages did.
  std::vector<std::vector<int64_t>> slotOffsets;
  /// A work-item writes a slot, waits at a barrier, combines the slots that it
  /// reads, and shuffles again.
  Slot written;
  /// If there are any, they come before the reading, and end in a barrier.
  std::vector<Relay> relays;
  int64_t relayRounds = 1;
  std::vector<Slot> read;
  std::vector<int64_t> laterShuffles;
};

struct Plan {
  struct Buffer {
    int64_t alignment;
    bool isReadOnly;
    /// Each key must be below its extent.
    std::vector<IndexExpr> keyExtents;
    /// As in `Read`. Through one pointer, inputs share their equal loads.
    std::optional<size_t> twin;
  };

  /// What the symbols must satisfy for the plan to be right.
  IndexExpr guard = 1;
  /// Whether the guard ensures that 32 bits hold every expression.
  bool isNarrow = false;
  /// Whether a buffer may reach 4 GiB.
  bool hasLargeBuffers = false;
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;

  IndexExpr groups;
  int64_t groupSize = 0;
  int64_t subGroupSize = 0;
  IndexExpr steps = 1;
  int64_t slmBytes = 0;

  std::vector<Pass> passes;
  std::optional<Rows> rows;
  /// They follow the last pass.
  std::vector<Drain> drains;

  /// For people: the tile, the accesses and the cost.
  std::string explanation;

  const Drain *findDrain(size_t output) const {
    auto drain = std::ranges::find(drains, output, &Drain::output);
    return drain == drains.end() ? nullptr : &*drain;
  }
};

} // namespace gpuprim
