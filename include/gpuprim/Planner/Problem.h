// What the planner is asked: which elements one fused op reads and writes.
#pragma once

#include "gpuprim/Layout/IndexExpr.h"
#include "gpuprim/Layout/Layout.h"

namespace gpuprim {

/// A tensor in memory. Symbols stand for what is only known at launch.
struct PlacedTensor {
  /// Gives order, blocks and trailers. Its strides and offset are the ones
  /// below.
  Layout layout;
  std::vector<IndexExpr> shape;
  /// Empty for a dense tensor.
  std::vector<IndexExpr> strides;
  IndexExpr offset;
  /// Whether the buffer may hold bits that are not the tensor's.
  bool hasGaps = true;
  int64_t elementBits = 0;
  /// Of the buffer, in bytes.
  int64_t alignment = 1;

  bool operator==(const PlacedTensor &) const = default;
};

struct ProblemInput {
  PlacedTensor tensor;
  /// The logical index that is read.
  std::vector<IndexExpr> index;
  /// Whether a stage of this input also does some costly arithmetic, once for
  /// each element of the input and not for each use.
  bool stageSavesWork = false;
  /// Whether it shares a buffer with an output.
  bool mayBeOverwritten = false;
  /// Where this fails the input is not read, and `index` may leave its shape.
  IndexExpr isValid = 1;

  bool operator==(const ProblemInput &) const = default;
};

/// Expressions are over `getDim`. Only an input that is not valid everywhere
/// may be empty.
struct Problem {
  /// All have one shape, which is the iteration space, and one layout.
  std::vector<PlacedTensor> outputs;
  std::vector<ProblemInput> inputs;
  /// Functions of the index, and conditions on it, that the computation uses.
  std::vector<IndexExpr> indices;
  /// Whether each element takes an exact division, which is long and may
  /// branch.
  bool isCostly = false;
  /// The trailers with this mask are filled.
  std::optional<uint32_t> trailerMask;
  /// False for a kernel that only fills trailers.
  bool storesData = true;

  bool operator==(const Problem &) const = default;

  /// The index along one dim of the iteration space. Its range says nothing
  /// yet, since the planner will also visit the outputs' padding.
  static IndexExpr getDim(int dim) { return IndexExpr::variable(dim, {}); }
};

} // namespace gpuprim
