// Works out the addresses and conditions of the sweeps.
//
// A write of part of a sector is what slows a kernel most. So where a strip
// does not start on a granule, the main sweep skips to the first one that it
// holds, and finishes the last one that starts in it, beyond the tile's end.
// Only the two ends of a whole row of the output are left for the edge sweeps.
#include "MakePlan.h"

#include "../Search/Shapes.h"
#include "Deals.h"
#include "SweepBuilder.h"

#include <algorithm>

namespace gpuprim {

namespace {

class PassBuilder {
public:
  PassBuilder(const Tiling &tiling, const Grid &grid, const Target &target)
      : tiling(tiling), space(tiling.analysis->space), shape(tiling.sweep),
        grid(grid), target(target), sweeps(tiling, grid, target) {
    for (const Access &read : space.reads)
      operands.reads.push_back(!read.isSkipped);
    for (const Access &write : space.writes)
      operands.writes.push_back(!write.isSkipped);
    VariableSet others = setOf(space.getAxisCount()) - 1;
    for (int axis : shape.stripAxes) {
      others &= ~setOf(axis);
      bool isLast = axis == shape.stripAxes.back();
      owned = remaining * (isLast && shape.isCut ? tiling.tile.sizes[axis]
                                                 : space.axes[axis].extent);
      remaining *= space.axes[axis].extent - grid.origins[axis];
    }
    const AccessFacts *input = tiling.analysis->transposedInput;
    rowAxes = others & tiling.tile.getVaryingAxes();
    rowOrder = sortAxes(rowAxes, input ? *input->access : space.getLead());
  }

  void addTo(Plan &plan) {
    addMainSweep(plan.slmBytes);
    addOriginSweep();
    addHeadSweep();
    addTailSweep();
    plan.passes.push_back(std::move(pass));
  }

private:
  /// One strip of the tile.
  struct Row {
    /// Where the row starts in the tile, for each axis. 0 for the strip's axes.
    std::vector<IndexExpr> locals;
    IndexExpr exists;
    /// The elements before the first granule.
    IndexExpr head;
  };

  Row getRow(const IndexExpr &number) const {
    Row row{std::vector<IndexExpr>(space.axes.size())};
    DigitReader reader(number);
    for (int axis : rowOrder)
      row.locals[axis] = axis == rowOrder.back()
                             ? reader.takeRest()
                             : reader.take(tiling.tile.sizes[axis]);
    row.exists = grid.isInside(space, rowAxes, row.locals);
    if (shape.alignment < shape.granule)
      row.head = floorMod(grid.at(space.getLead().getOffset(), row.locals) * -1,
                          shape.granule);
    return row;
  }

  std::vector<IndexExpr> getLocals(const Row &row,
                                   const IndexExpr &position) const {
    std::vector<IndexExpr> locals = row.locals;
    DigitReader reader(position);
    for (int axis : shape.stripAxes)
      locals[axis] = axis == shape.stripAxes.back()
                         ? reader.takeRest()
                         : reader.take(space.axes[axis].extent);
    return locals;
  }

  /// Whether the granule that holds the element `distance` past the head
  /// starts in this tile.
  IndexExpr ownsGranule(const Row &row, const IndexExpr &distance) const {
    if (!shape.isCut)
      return 1;
    return isBelow(row.head + floorDiv(distance, shape.granule) * shape.granule,
                   owned);
  }

  /// If `access` moves along the strip as the lead does, adds `position` to the
  /// row's start. Splitting `position` into digits would cost divisions.
  IndexExpr getOffset(const Access &access, const Row &row,
                      const IndexExpr &position) const {
    IndexExpr offset = access.getOffset();
    IndexExpr unit =
        space.getLead().digits.empty() ? 1 : space.getLead().digits[0].stride;
    IndexExpr lag = offset - space.getLead().getOffset();
    bool followsStrip = std::ranges::none_of(
        shape.stripAxes, [&](int axis) { return lag.dependsOn(axis); });
    return followsStrip ? grid.at(offset, row.locals) + position * unit
                        : grid.at(offset, getLocals(row, position));
  }

  /// The lanes of an item lie at `position` in `row`.
  Sweep makeSweep(Deal deal, int64_t width, const Row &row,
                  const IndexExpr &position, const IndexExpr &isStored,
                  bool isMain = false) const {
    SweepBuilder::Place place{
        getLocals(row, position), isStored * row.exists,
        [&](const Access &access) { return getOffset(access, row, position); }};
    return sweeps.makeSweep(std::move(deal), width, place, operands, isMain);
  }

  void addMainSweep(int64_t &slmBytes) {
    // A strip shorter than a vector is all edges.
    int64_t vectors = std::max<int64_t>(shape.vectorsPerRow, 1);
    DigitReader item(makeCounter(ItemVariable, vectors * shape.rows));
    IndexExpr distance = item.take(vectors) * shape.width;
    Row row = getRow(item.takeRest());
    IndexExpr position =
        row.head + distance + makeCounter(LaneVariable, shape.width);
    slmBytes =
        std::max(slmBytes, sweeps.planStages(getLocals(row, position), 0));
    pass.stages = sweeps.getStages(operands);
    IndexExpr isStored = ownsGranule(row, distance) *
                         isAtMost(row.head + distance + shape.width, remaining);
    auto dealWith = [&](int64_t step) {
      IndexExpr workItem = makeCounter(WorkItemVariable, tiling.groupSize);
      pass.main =
          makeSweep(dealUnrolled(shape.getItems(), workItem, step), shape.width,
                    row, position, isStored, /*isMain=*/true);
    };
    dealWith(tiling.groupSize);
    StepChooser chooser = listWork(pass.main);
    int64_t step =
        chooser.choose(getStepUnit(), countCopyCycles(tiling, target));
    if (step != tiling.groupSize)
      dealWith(step);
    pass.main.deal.instructions = chooser.countInstructions(step);
  }

  void addOriginSweep() {
    if (std::ranges::none_of(pass.stages, &Stage::takesKeys))
      return;
    pass.origin =
        SweepBuilder(tiling, grid, target)
            .makeSweep({.count = 1, .items = {0}}, 1,
                       {std::vector<IndexExpr>(space.axes.size()), 1},
                       {operands.reads, std::vector<bool>(space.writes.size())},
                       /*isMain=*/false);
  }

  StepChooser listWork(const Sweep &sweep) const {
    StepChooser chooser(shape.getItems(), tiling.groupSize,
                        target.subGroupSize);
    chooser.add(sweep.isActive);
    chooser.addInstructions(space.pointInstructions * shape.width);
    for (const Load &load : sweep.loads)
      chooser.add(load.pieces);
    for (const Pieces &store : sweep.stores)
      chooser.add(store);
    return chooser;
  }

  /// Two rounds must not write parts of one sector, and work that the group's
  /// size lets items share must stay shared.
  int64_t getStepUnit() const {
    int64_t unit = ceilDiv(target.sectorBytes * 8,
                           shape.width * space.getLead().elementBits);
    if (std::optional<VariableSet> axes = tiling.analysis->sharedAxes)
      if (std::optional<int64_t> period = findPeriod(tiling, *axes);
          period && tiling.groupSize % *period == 0)
        unit = std::lcm(unit, *period);
    return unit;
  }

  /// An edge's item is one element, or the two that share a byte.
  int64_t getEdgeWidth() const {
    return space.hasNibbleWrite() ? std::min<int64_t>(shape.width, 2) : 1;
  }

  void addHeadSweep() {
    if (shape.alignment >= shape.granule)
      return;
    int64_t width = getEdgeWidth();
    int64_t perRow = shape.granule / width;
    DigitReader item(makeCounter(ItemVariable, perRow * shape.rows));
    IndexExpr position =
        item.take(perRow) * width + makeCounter(LaneVariable, width);
    Row row = getRow(item.takeRest());
    IndexExpr isStored =
        isBelow(position, row.head) * isBelow(position, remaining);
    Sweep &sweep = pass.edges.emplace_back(
        makeSweep(dealInLoop(perRow * shape.rows, tiling.groupSize), width, row,
                  position, isStored));
    sweep.isNeeded = isAtMost(grid.origins[shape.stripAxes.back()], 0);
  }

  void addTailSweep() {
    int64_t width = getEdgeWidth();
    int64_t perRow = shape.width / width;
    DigitReader item(makeCounter(ItemVariable, perRow * shape.rows));
    IndexExpr inTail =
        item.take(perRow) * width + makeCounter(LaneVariable, width);
    Row row = getRow(item.takeRest());
    IndexExpr body = remaining - row.head;
    IndexExpr length = floorMod(body, shape.width);
    if (length == 0)
      return;
    IndexExpr isStored =
        isBelow(inTail, length) * isAtMost(0, body) * ownsGranule(row, body);
    Sweep &sweep = pass.edges.emplace_back(
        makeSweep(dealInLoop(perRow * shape.rows, tiling.groupSize), width, row,
                  remaining - length + inTail, isStored));
    sweep.isNeeded = isBelow(remaining, owned + shape.granule);
  }

  const Tiling &tiling;
  const Space &space;
  const SweepShape &shape;
  const Grid &grid;
  const Target &target;
  SweepBuilder sweeps;
  SweepBuilder::Operands operands;
  VariableSet rowAxes = 0;
  std::vector<int> rowOrder;
  /// The elements from the tile's start to the end of its strip (`owned`), and
  /// to the end of the output's row (`remaining`).
  IndexExpr owned = 1;
  IndexExpr remaining = 1;
  Pass pass;
};

} // namespace

Plan makePlan(std::span<const Tiling> tilings, const Target &target) {
  const Tiling &tiling = tilings.front();
  Grid grid = makeGrid(tiling, target);
  Plan plan{.groups = grid.groups,
            .groupSize = tiling.groupSize,
            .subGroupSize = target.subGroupSize,
            .steps = grid.steps};
  if (tiling.rows)
    planReduction(tiling, grid, target, plan);
  else
    for (const Tiling &pass : tilings)
      PassBuilder(pass, grid, target).addTo(plan);
  return plan;
}

} // namespace gpuprim
