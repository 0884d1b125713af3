// What the planner answers: every address and condition of one kernel.
//
// A work-group takes one tile. It first copies the tile's part of some inputs
// to shared local memory (SLM), each in its own memory order: the stages. Then
// it sweeps the tile in the outputs' order, computing a vector at a time.
#pragma once

#include "gpuprim/Layout/IndexExpr.h"
#include "gpuprim/Layout/Layout.h"

namespace gpuprim {

/// The widest access that a work-item makes, and the alignment of SLM.
constexpr int64_t vectorBytes = 16;

/// The variables of a plan's expressions. Lower ids are the planner's axes.
enum PlanVariable : uint8_t {
  /// The work-group.
  GroupVariable = 58,
  /// The turn of a reduction's loop over tiles.
  StepVariable,
  /// The work-item in its group. Only the emitter uses this and the next.
  ThreadVariable,
  LoopVariable,
  /// A unit of work in a tile. Items are dealt to work-items in order.
  ItemVariable,
  /// A position in an item's vector.
  LaneVariable,
};

/// Copies an input's part of the tile to SLM. An item is an aligned chunk of
/// the input, and its lanes are words of up to 4 bytes.
struct Stage {
  size_t input = 0;
  int64_t items = 0;
  int64_t chunkBytes = 0;
  /// The chunk's byte offset in the input.
  IndexExpr source;
  IndexExpr isNeeded;
  /// Set if the buffer may end inside a chunk.
  std::optional<IndexExpr> bufferBytes;
  /// The bits, under 32, by which the chunk moves down so that its row starts
  /// on a word. The bits that move in are those of the next item.
  IndexExpr shift;
  /// The lane's byte offset in SLM.
  IndexExpr target;

  int64_t getWordBytes() const { return std::min<int64_t>(chunkBytes, 4); }
  int64_t getWords() const { return chunkBytes / getWordBytes(); }
};

/// Where a sweep finds an input's element.
struct Read {
  bool isStaged = false;
  /// Whether to issue the load as early as possible.
  bool isStreamed = false;
  /// In SLM if staged, else in the input.
  IndexExpr bitOffset;
  /// Where this fails the value is unused, and the address must not be read.
  IndexExpr isSafe = 1;

  /// Whether the whole launch reads one element, such as a common scale.
  bool isFixed() const {
    return !isStaged && bitOffset.variables() == 0 && isSafe == 1;
  }
};

/// Computes and stores elements. An item is `width` of them, one a lane.
struct Sweep {
  int64_t items = 0;
  int64_t width = 1;
  /// Whether the tile needs this sweep at all.
  IndexExpr isNeeded = 1;
  /// If this fails for lane 0, it fails for all.
  IndexExpr isStored;
  /// Where this fails the element is padding: zero, or untouched in a view.
  IndexExpr isLogical;
  std::vector<Read> inputs;
  std::vector<IndexExpr> outputBitOffsets;
  /// The values of `Problem::indices`.
  std::vector<IndexExpr> indices;
};

/// Sums each output's stored values in SLM, and writes them to its trailers.
struct Reduction {
  static constexpr int64_t sumBytes = 4;

  struct Trailer {
    size_t output;
    CompensationKind kind;
    /// In the output, of the sum whose slot is the item.
    IndexExpr byteOffset;
  };

  /// SLM starts with the sums, this many for each output in turn.
  int64_t slots = 0;
  /// The slot to which a lane of the main sweep adds. The same at each step.
  IndexExpr slot;
  /// Whether the slot that is the item belongs in the trailers.
  IndexExpr isStored;
  std::vector<Trailer> trailers;
};

struct Plan {
  /// What the symbols must satisfy for the plan to be right.
  IndexExpr guard = 1;
  /// Whether the guard ensures that 32 bits hold every expression.
  bool isNarrow = false;
  /// Whether a buffer may reach 4 GiB.
  bool hasLargeBuffers = false;

  IndexExpr groups;
  int64_t groupSize = 0;
  IndexExpr steps = 1;
  /// Whether the stages load the next step's tile while this one is swept.
  bool loadsAhead = false;
  int64_t slmBytes = 0;

  /// The least that each input's buffer holds.
  std::vector<IndexExpr> inputBytes;

  std::vector<Stage> stages;
  /// Stores whole, aligned vectors.
  Sweep main;
  /// Store what is left at the ends of misaligned rows.
  std::vector<Sweep> edges;
  std::optional<Reduction> reduction;

  /// For people: the tile, the accesses and the cost.
  std::string explanation;
};

} // namespace gpuprim
