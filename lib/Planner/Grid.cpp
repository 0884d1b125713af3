// Numbers the tiles, in the output's order.
#include "Grid.h"

#include <algorithm>
#include <bit>

namespace gpuprim {

namespace {

/// `count` tiles along `axis`.
struct GridDigit {
  int axis;
  IndexExpr count;
};

/// Spreads the values of `variable` over `digits`. Returns how many there are.
IndexExpr numberTiles(const Tile &tile, std::vector<GridDigit> digits,
                      PlanVariable variable, std::vector<IndexExpr> &origins) {
  std::erase_if(digits,
                [](const GridDigit &digit) { return digit.count == 1; });
  IndexExpr total = 1;
  for (const GridDigit &digit : digits)
    total *= digit.count;
  DigitReader reader(
      IndexExpr::variable(variable, {0, (total - 1).range().high}));
  for (const GridDigit &digit : digits) {
    IndexExpr number =
        &digit == &digits.back() ? reader.takeRest() : reader.take(digit.count);
    origins[digit.axis] += number * tile.sizes[digit.axis];
  }
  return total;
}

} // namespace

IndexExpr Grid::at(const IndexExpr &expr,
                   std::span<const IndexExpr> locals) const {
  return substitute(expr, setOf(GroupVariable) - 1,
                    [&](int axis) { return origins[axis] + locals[axis]; });
}

IndexExpr Grid::isInside(const Space &space, VariableSet axes,
                         std::span<const IndexExpr> locals) const {
  IndexExpr inside = 1;
  // A tile's origin always exists.
  for (int axis = 0; axis < space.getAxisCount(); ++axis)
    if ((axes & setOf(axis)) != 0 && locals[axis] != 0)
      inside *= isBelow(origins[axis] + locals[axis], space.axes[axis].extent);
  return inside;
}

std::vector<int> sortAxes(VariableSet axes, const Access &access) {
  std::vector<int> order;
  auto append = [&](VariableSet next) {
    for (next &= axes; next != 0; next &= next - 1) {
      order.push_back(std::countr_zero(next));
      axes &= ~setOf(order.back());
    }
  };
  for (const Digit &digit : access.digits)
    append(digit.coordinate.variables());
  append(axes);
  return order;
}

Grid makeGrid(const Tiling &tiling) {
  const Space &space = tiling.analysis->space;
  const Tile &tile = tiling.tile;
  std::vector<GridDigit> spread;
  std::vector<GridDigit> looped;
  VariableSet all = setOf(space.getAxisCount()) - 1;
  for (int axis : sortAxes(all & ~tile.whole, space.getLead()))
    (space.axes[axis].isReduced ? looped : spread)
        .push_back({axis, ceilDiv(space.axes[axis].extent, tile.sizes[axis])});

  Grid grid{.origins = std::vector<IndexExpr>(space.axes.size())};
  grid.groups = numberTiles(tile, spread, GroupVariable, grid.origins);
  grid.steps = numberTiles(tile, looped, StepVariable, grid.origins);
  return grid;
}

} // namespace gpuprim
