// A problem restated over axes: the lead's digits, padding included, split
// and merged to suit the inputs. An axis's number is its variable's id.
#pragma once

#include "Access.h"
#include "gpuprim/Planner/Plan.h"

namespace gpuprim {

struct Axis {
  /// 1 for an axis that was merged into another.
  IndexExpr extent;
  /// Whether rows run along this axis.
  bool isReduced = false;
};

/// A `Work`, whose results are the same wherever each of `sources` is.
struct AxisWork {
  std::vector<IndexExpr> sources;
  int64_t instructions = 0;

  VariableSet variables() const {
    VariableSet used = 0;
    for (const IndexExpr &source : sources)
      used |= source.variables();
    return used;
  }
};

struct Space {
  std::vector<Axis> axes;
  std::vector<Access> writes;
  std::vector<Access> reads;
  /// The number of the write whose order the sweep follows, unless there is an
  /// `order`.
  size_t lead = 0;
  /// Leads where no write has each axis as a digit. Nothing is stored to it.
  std::optional<Access> order;
  /// Fails in the lead's padding.
  IndexExpr isLogical = 1;

  std::vector<IndexExpr> indices;
  /// The work that some points can share, and what is left for each.
  std::vector<AxisWork> work;
  int64_t pointInstructions = 0;
  /// Its dims are the domain's. `Axis::isReduced` takes their place.
  std::optional<Reduction> reduction;
  /// The value that every symbol is taken to have when the tile is chosen.
  /// Estimates at this value are called nominal.
  int64_t nominalSymbol = 1;
  /// As in `Problem`. They take its place.
  std::vector<int64_t> typicalSymbols;
  bool mayStage = true;
  bool isCostly = false;

  const Access &getLead() const { return order ? *order : writes[lead]; }
  IndexExpr getVariable(int axis) const {
    return makeCounter(axis, axes[axis].extent);
  }
  int getAxisCount() const { return static_cast<int>(axes.size()); }
  VariableSet getReducedAxes() const;
  /// The lead's axes, innermost first.
  std::vector<int> listAxes() const;
  bool hasNibbleWrite() const;
  /// The writes, the reads and the order.
  std::vector<Access *> getAccesses();
  std::vector<const Access *> getAccesses() const;

  /// Sets `nominalSymbol` so that the space has about `elements` points.
  void chooseNominalSymbol(int64_t elements);
  int64_t estimateSymbol(int id) const {
    return typicalSymbols.empty() ? nominalSymbol : typicalSymbols[id];
  }
  /// The value of `expr` with nominal symbols and all variables 0.
  int64_t estimate(const IndexExpr &expr) const;
  /// The elements that a tensor has, and those of them that are touched.
  double estimateHeld(const Access &access) const;
  double estimateElements(const Access &access) const;
  /// How many digits of `access` lie within its outermost keyed one.
  int64_t countDigitsWithinKeys(const Access &access) const;
  /// Whether `input` has so little reuse that its memory order matters.
  bool isLarge(const Access &input) const;

  /// Applies `change` to every expression.
  void rewrite(const std::function<IndexExpr(const IndexExpr &)> &change);

  /// Merges two axes into one, numbered `inner`. An operand in which they are
  /// not adjacent gets them back by a division.
  void mergeAxes(int outer, int inner);
  /// Merges the axes that are adjacent in every operand that has either.
  void mergeCommonAxes();
};

Result<Space> makeSpace(const Problem &problem);

/// Gives `space` the `order` in which its largest operand lies in memory.
void chooseOrder(Space &space);

} // namespace gpuprim
