// Works out where a reduction's work-items lie in their rows, and how their
// partial results meet.
#include "Deals.h"
#include "MakePlan.h"
#include "SweepBuilder.h"

#include <algorithm>

namespace gpuprim {

namespace {

using Operands = SweepBuilder::Operands;

/// The digits of `number` in those `runs` that are reduced, or kept, as one
/// number.
IndexExpr pickDigits(const std::vector<RowShape::Run> &runs, bool isReduced,
                     const IndexExpr &number) {
  DigitReader reader(number);
  IndexExpr picked = 0;
  int64_t weight = 1;
  for (const RowShape::Run &run : runs) {
    IndexExpr digit = reader.take(run.size);
    if (run.isReduced == isReduced)
      picked += digit * std::exchange(weight, weight * run.size);
  }
  return picked;
}

class ReductionBuilder {
public:
  ReductionBuilder(const Tiling &tiling, const Grid &grid, const Target &target,
                   Plan &plan)
      : tiling(tiling), space(tiling.analysis->space), shape(*tiling.rows),
        phases(space.reduction->phases), target(target), grid(grid),
        rowGrid(grid), sweeps(tiling, grid, target), axes(space.listAxes()),
        width(tiling.sweep.width), plan(plan), rows(plan.rows.emplace()) {
    for (int axis : axes)
      if (space.axes[axis].isReduced)
        rowGrid.origins[axis] = 0;
  }

  void build() {
    planShuffles();
    planRowSweep();
    SweepBuilder::Place place = placeMainItems();
    // Stages come first, since an idle item reads the start of SLM.
    int64_t stageBytes = sweeps.planStages(
        place.locals,
        shape.slotsFollowStages ? 0 : shape.slotBytes + shape.sumDrainBytes());
    plan.slmBytes = shape.slotsFollowStages ? 0 : stageBytes;
    planSlots();
    plan.slmBytes = std::max(plan.slmBytes, stageBytes);
    planDrains();
    size_t together = shape.isHeld ? phases.size() : 1;
    for (size_t first = 0; first < phases.size(); first += together)
      addPass(place, first, together);
  }

private:
  /// A sweep's item is one of the work-items' `turns` in the box.
  struct Turn {
    IndexExpr workItem;
    IndexExpr number;
  };

  Turn splitItem(int64_t turns) const {
    DigitReader item(makeCounter(ItemVariable, turns * plan.groupSize));
    IndexExpr workItem = item.take(plan.groupSize);
    return {workItem, item.takeRest()};
  }

  IndexExpr isInBox(const IndexExpr &workItem) const {
    return isBelow(workItem, shape.getWorkItems());
  }

  std::vector<IndexExpr> getBoxLocals(const IndexExpr &workItem,
                                      const IndexExpr &lane) const {
    std::vector<IndexExpr> locals(space.axes.size());
    DigitReader position(workItem * width + lane);
    for (int axis : axes)
      locals[axis] = position.take(shape.box[axis]);
    return locals;
  }

  /// The first point of each of a work-item's rows.
  SweepBuilder::Place placeRows(const IndexExpr &workItem) const {
    DigitReader row(makeCounter(LaneVariable, shape.getRowLanes()));
    IndexExpr lane = 0;
    int64_t weight = 1;
    for (const RowShape::Run &run : shape.laneRuns) {
      lane += run.isReduced ? 0 : row.take(run.size) * weight;
      weight *= run.size;
    }
    std::vector<IndexExpr> locals = getBoxLocals(workItem, lane);
    for (int axis : axes)
      if (space.axes[axis].isReduced)
        locals[axis] = 0;
    return {locals,
            isInBox(workItem) * rowGrid.isInside(space, axisVariables, locals)};
  }

  /// The points of a row that come before its first aligned vector.
  IndexExpr getHead(const IndexExpr &workItem) const {
    return floorMod(
        rowGrid.at(space.getLead().getOffset(), placeRows(workItem).locals) *
            -1,
        width);
  }

  SweepBuilder::Place placeMainItems() const {
    auto [workItem, turn] = splitItem(shape.repeats);
    std::vector<IndexExpr> locals =
        getBoxLocals(workItem, makeCounter(LaneVariable, width));
    DigitReader repeat(turn);
    for (int axis : axes)
      locals[axis] += repeat.take(tiling.tile.sizes[axis] / shape.box[axis]) *
                      shape.box[axis];
    if (!shape.hasEdges)
      return {.locals = locals,
              .exists = isInBox(workItem) *
                        grid.isInside(space, axisVariables, locals),
              .isInRow = grid.isInside(space, space.getReducedAxes(), locals)};
    int along = axes.front();
    locals[along] += getHead(workItem);
    IndexExpr start = grid.origins[along] + getAtLane(locals[along], 0);
    IndexExpr isInRow = isAtMost(start + width, space.axes[along].extent);
    return {.locals = locals,
            .exists = placeRows(workItem).exists * isInRow,
            .isInRow = isInRow};
  }

  /// A row's work-items share out the points before and after its vectors.
  Sweep makeEdgeSweep(const Operands &operands) const {
    int64_t perRow = shape.getWorkItemsPerRow();
    int64_t turns = ceilDiv(2 * (width - 1), perRow);
    auto [workItem, turn] = splitItem(turns);
    const IndexExpr &length = space.axes[axes.front()].extent;
    IndexExpr head = getHead(workItem);
    IndexExpr inVectors = maximum(floorDiv(length - head, width), 0) * width;
    IndexExpr number =
        pickDigits(shape.workItemRuns, true, workItem) + turn * perRow;
    IndexExpr position = number + isAtMost(head, number) * inVectors;
    SweepBuilder::Place place = placeRows(workItem);
    place.locals[axes.front()] = position;
    place.exists *= isBelow(position, length);
    return SweepBuilder(tiling, rowGrid, target)
        .makeSweep(dealUnrolled(turns * plan.groupSize, plan.groupSize), 1,
                   place, operands, /*isMain=*/true);
  }

  void planRowSweep() {
    Operands operands;
    for (const Access &read : space.reads)
      operands.reads.push_back(read.isPerRow);
    for (const Access &write : space.writes)
      operands.writes.push_back(write.isPerRow);
    IndexExpr workItem = splitItem(1).workItem;
    rows.sweep = SweepBuilder(tiling, rowGrid, target)
                     .makeSweep(dealUnrolled(plan.groupSize, plan.groupSize),
                                shape.getRowLanes(), placeRows(workItem),
                                operands, /*isMain=*/true);
    IndexExpr isFirst =
        isAtMost(pickDigits(shape.workItemRuns, true, workItem), 0);
    for (Pieces &store : rows.sweep.stores)
      for (Pieces::Piece &piece : store.pieces)
        piece.condition *= isFirst;
  }

  void planShuffles() {
    for (int64_t lane = 0; lane < width; ++lane)
      rows.rowOfLane.push_back(
          pickDigits(shape.laneRuns, false, lane).constant());
    rows.shuffles = shape.shuffles;
  }

  /// The work-items that have shuffled together share the reading of their
  /// row's slots.
  void planSlots() {
    rows.slots = shape.getSlots();
    if (rows.slots == 0)
      return;
    for (const Phase &phase : phases) {
      std::vector<int64_t> &offsets = rows.slotOffsets.emplace_back();
      for (int64_t bytes : phase.partialBytes) {
        offsets.push_back(plan.slmBytes);
        plan.slmBytes += bytes * roundUp(rows.slots, 4);
      }
    }
    IndexExpr workItem = makeCounter(WorkItemVariable, plan.groupSize);
    IndexExpr inRow = pickDigits(shape.workItemRuns, true, workItem);
    int64_t cluster = int64_t{1} << shape.shuffles.size();
    int64_t parts = shape.getParts();
    auto getSlot = [&](const IndexExpr &part) {
      int64_t lanes = shape.getRowLanes();
      return (part * lanes + makeCounter(LaneVariable, lanes)) *
                 RowShape::count(shape.workItemRuns, false) +
             pickDigits(shape.workItemRuns, false, workItem);
    };
    rows.written = {getSlot(floorDiv(inRow, cluster)),
                    isInBox(workItem) * isAtMost(floorMod(inRow, cluster), 0)};
    if (shape.isRelayed) {
      planRelays();
      rows.read.push_back({getSlot(0), 1});
      return;
    }
    int64_t readers = shape.getReaders();
    rows.laterShuffles.assign(
        shape.shuffles.begin(),
        shape.shuffles.begin() +
            std::countr_zero(static_cast<uint64_t>(readers)));
    for (int64_t first = 0; first < parts; first += readers) {
      IndexExpr part = floorMod(inRow, readers) + first;
      rows.read.push_back({getSlot(part), isBelow(part, parts)});
    }
  }

  /// A round loads a few slots together, so as not to wait for each.
  void planRelays() {
    constexpr int64_t mostAtOnce = 8;
    int64_t others = shape.getParts() - 1;
    int64_t count = shape.getRows();
    rows.relayRounds = ceilDiv(others, mostAtOnce);
    int64_t atOnce = ceilDiv(others, rows.relayRounds);
    for (const IndexExpr &row : dealUnrolled(count, plan.groupSize).items) {
      Rows::Relay &relay =
          rows.relays.emplace_back(Rows::Relay{{row, isBelow(row, count)}});
      for (int64_t turn = 1; turn <= atOnce; ++turn) {
        IndexExpr part =
            makeCounter(RoundVariable, rows.relayRounds) * atOnce + turn;
        relay.others.push_back({part * count + row, isAtMost(part, others)});
      }
    }
  }

  void planDrains() {
    for (size_t output = 0; output < space.writes.size(); ++output) {
      int64_t most = shape.drainBytes[output];
      if (most == 0)
        continue;
      const Access &write = space.writes[output];
      IndexExpr bytes = write.elementBits / 8;
      IndexExpr start = grid.at(write.getOffset(),
                                std::vector<IndexExpr>(space.axes.size())) *
                        bytes;
      for (int axis : tiling.sweep.stripAxes) {
        const IndexExpr &extent = space.axes[axis].extent;
        bytes *=
            tiling.tile.isWhole(axis)
                ? extent
                : minimum(extent - grid.origins[axis], tiling.tile.sizes[axis]);
      }
      plan.drains.push_back({output, plan.slmBytes, start, bytes,
                             dealUnrolled(most / vectorBytes, plan.groupSize)});
      plan.slmBytes += most;
    }
  }

  /// Loading ahead needs spare registers, and a branch around the last step's
  /// loads that does not wait for them.
  bool canLoadAhead(const Pass &pass) const {
    int64_t bytes = 0;
    for (const Stage &stage : pass.stages)
      bytes += std::ssize(stage.deal.items) * stage.chunkBytes;
    return plan.steps != 1 && bytes > 0 && !target.branchesAwaitLoads &&
           bytes * 8 <= target.registerBytes;
  }

  void addPass(const SweepBuilder::Place &place, size_t first, size_t count) {
    Operands operands;
    for (size_t input = 0; input < space.reads.size(); ++input)
      operands.reads.push_back(
          !space.reads[input].isPerRow &&
          std::ranges::any_of(
              std::span(phases).subspan(first, count),
              [&](const Phase &phase) { return phase.usesRead[input]; }));
    for (const Access &write : space.writes)
      operands.writes.push_back(!write.isPerRow &&
                                first + count == phases.size());
    Pass pass{.stages = sweeps.getStages(operands),
              .main = sweeps.makeSweep(
                  dealUnrolled(shape.repeats * plan.groupSize, plan.groupSize),
                  width, place, operands, /*isMain=*/true),
              .phases = count};
    if (shape.hasEdges)
      pass.edges.push_back(makeEdgeSweep(operands));
    pass.loadsAhead = canLoadAhead(pass);
    pass.isReversed =
        first % 2 == 1 && !space.reduction->isOrdered && !pass.loadsAhead;
    plan.passes.push_back(std::move(pass));
  }

  const Tiling &tiling;
  const Space &space;
  const RowShape &shape;
  const std::vector<Phase> &phases;
  const Target &target;
  const Grid &grid;
  /// Leads to the rows' first points, whatever the step.
  Grid rowGrid;
  SweepBuilder sweeps;
  std::vector<int> axes;
  int64_t width;
  Plan &plan;
  Rows &rows;
};

} // namespace

void planReduction(const Tiling &tiling, const Grid &grid, const Target &target,
                   Plan &plan) {
  ReductionBuilder(tiling, grid, target, plan).build();
}

} // namespace gpuprim
