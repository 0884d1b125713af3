// What the planner is asked: which elements one fused op reads and writes.
//
// For y[i][j] = x[j][i] + bias[j], where y is 6x4:
//
//   domain   d0 below 6, d1 below 4
//   reads    x at (d1, d0), bias at (d1)
//   writes   y at (d0, d1)
//
// Of the addition the problem knows only that it takes one instruction. So it
// holds no IR, and ops that differ little share their plans.
//
// A softmax along d1 would add that d1 is reduced, and three phases: one for
// the maximum, one for the sum, and one that stores.
#pragma once

#include "gpuprim/Index/Domain.h"
#include "gpuprim/Layout/Layout.h"

namespace gpuprim {

/// A tensor in memory. Symbols stand for what is only known at launch.
struct PlacedTensor {
  /// Gives the order and blocks. `strides` and `offset` below take the place of
  /// its own.
  Layout layout;
  std::vector<IndexExpr> shape;
  /// Empty for a dense tensor.
  std::vector<IndexExpr> strides;
  IndexExpr offset;
  /// Whether the buffer may hold bits that are not the tensor's.
  bool hasGaps = true;
  int64_t elementBits = 0;
  /// The buffer's alignment, in bytes.
  int64_t alignment = 1;

  bool operator==(const PlacedTensor &) const = default;
};

/// The dims of a tensor whose indices the kernel computes from data.
struct Keys {
  /// The tensor's `index` is 0 in these.
  std::vector<int> dims;
  /// Two points have the same keys if each of these is the same at both.
  std::vector<IndexExpr> sources;
  /// Whether they are read from memory. If not, neighbouring points are taken
  /// to have neighbouring keys.
  bool areData = false;

  bool operator==(const Keys &) const = default;
};

/// The element of an input that each point of the domain takes.
struct Read {
  PlacedTensor tensor;
  std::vector<IndexExpr> index;
  /// Where this fails the input is not read, and `index` may leave its shape.
  /// If it is 1, the tensor is not empty.
  IndexExpr isValid = 1;
  /// Whether a stage of this input also does some costly arithmetic, once for
  /// each element of the input and not for each use.
  bool stageSavesWork = false;
  /// Whether the input shares a buffer with an output.
  bool mayBeOverwritten = false;
  Keys keys;
  /// Whether all points of a row take the same element. It is then read once.
  bool isPerRow = false;
  /// The first input that starts at the same address, if that is another.
  std::optional<size_t> twin;

  bool operator==(const Read &) const = default;
};

/// The element of an output that each point of the domain gives. Keys aside, no
/// two points give the same one.
struct Write {
  PlacedTensor tensor;
  std::vector<IndexExpr> index;
  /// Where this fails nothing is stored.
  IndexExpr isValid = 1;
  Keys keys;
  /// Whether each row gives one element, and not each point.
  bool isPerRow = false;
  /// Whether the output also has elements for the lead's padding, to be zeroed.
  bool coversPadding = false;
  /// The inputs that its value comes from. Empty stands for all.
  std::vector<bool> usesRead;

  bool operator==(const Write &) const = default;
};

/// The work on a row's points that waits for the same reductions.
struct Phase {
  /// The size of each value that it combines over the row.
  std::vector<int64_t> partialBytes;
  /// Which inputs it needs, if no earlier phase has left it anything.
  std::vector<bool> usesRead;
  /// About how many instructions combine two sets of those values.
  int64_t combining = 0;
  /// Whether it holds all of a tile's values, to merge them as summaries.
  bool mergesAtOnce = false;

  bool operator==(const Phase &) const = default;
};

/// How an op reduces. A row is the points that differ only along `dims`.
struct Reduction {
  VariableSet dims = 0;
  /// The last stores the outputs that are not per row. With no phase, the rows
  /// are empty: `dims` have extent 1, and only what is per row is touched.
  std::vector<Phase> phases;
  /// What a point must hold between phases, if it is not to be read again.
  int64_t heldBytes = 0;
  /// Whether one work-item must take a row's points, in the domain's order.
  bool isOrdered = false;

  bool operator==(const Reduction &) const = default;
};

/// Arithmetic whose results change only along some dims. A work-item does it
/// once for all of its points that agree in those.
struct Work {
  VariableSet dims = 0;
  int64_t instructions = 0;

  bool operator==(const Work &) const = default;
};

/// Expressions are over the domain's dims and symbols.
struct Problem {
  /// One with run-time sizes is planned for about this many points, since tiles
  /// matter most to large problems.
  static constexpr int64_t largePoints = 1 << 26;

  Domain domain;
  std::vector<Read> reads;
  /// Those with padding or 4-bit elements are all laid out alike. With padding,
  /// their index is the domain's own point.
  std::vector<Write> writes;
  /// Functions of the point, and conditions on it, that the computation uses.
  std::vector<IndexExpr> indices;
  /// Whether each element takes an exact division, which is long and may
  /// branch.
  bool isCostly = false;
  std::optional<Reduction> reduction;
  std::vector<Work> work;
  /// If not empty, the value to plan for in each symbol, by its id.
  std::vector<int64_t> typicalSymbols;

  bool operator==(const Problem &) const = default;
};

} // namespace gpuprim
