// A problem restated over axes: the outputs' digits, padding included, split
// and merged to suit the inputs. An axis's number is its variable's id.
#pragma once

#include "Access.h"
#include "gpuprim/Planner/Plan.h"

namespace gpuprim {

struct Axis {
  /// 1 for an axis that was merged into another.
  IndexExpr extent;
  /// Whether the trailers sum over this axis.
  bool isReduced = false;
};

struct Space {
  std::vector<Axis> axes;
  std::vector<Access> outputs;
  std::vector<Access> inputs;
  /// Fails in the outputs' padding.
  IndexExpr isLogical = 1;

  std::vector<IndexExpr> indices;
  /// Their offsets are over the axes.
  std::vector<Reduction::Trailer> trailers;
  /// The value that the cost model takes each symbol to have.
  int64_t nominalSymbol = 1;
  bool mayStage = true;
  bool isCostly = false;

  /// How large a dynamic problem is taken to be.
  static constexpr int64_t largeElements = 1 << 26;

  /// The output whose order the sweep follows.
  const Access &getLead() const { return outputs.front(); }
  IndexExpr getVariable(int axis) const;
  int getAxisCount() const { return static_cast<int>(axes.size()); }
  bool hasNibbleOutput() const;
  /// The outputs, and then the inputs.
  std::vector<Access *> getAccesses();
  std::vector<const Access *> getAccesses() const;

  /// Takes run-time sizes to be alike, and to make about `elements` in all.
  void chooseNominalSymbol(int64_t elements);
  /// The value of `expr` with nominal symbols and all variables 0.
  int64_t estimate(const IndexExpr &expr) const;
  double estimateElements(const Access &access) const;
  /// Whether `input` has so little reuse that its memory order matters.
  bool isLarge(const Access &input) const;

  /// Applies `change` to every expression.
  void rewrite(const std::function<IndexExpr(const IndexExpr &)> &change);

  /// Makes one axis, numbered `inner`, of two. Operands in which the two are
  /// not adjacent divide its index again.
  void mergeAxes(int outer, int inner);
  /// Merges the axes that are adjacent in every operand that has either.
  void mergeCommonAxes();
};

Result<Space> makeSpace(const Problem &problem);

} // namespace gpuprim
