// Prints a plan's tile, accesses and cost.
#include "Explain.h"

#include "Walker.h"
#include "gpuprim/Support/TextGrid.h"

#include <iomanip>
#include <sstream>

namespace gpuprim {

namespace {

std::string describeSize(const IndexExpr &size) {
  return size.isConstant() ? size.str() : "?";
}

std::string describeBytes(int64_t elements, int64_t elementBits) {
  int64_t bits = elements * elementBits;
  return std::to_string(bits / 8) + (bits % 8 != 0 ? ".5 B" : " B");
}

std::string describeCount(const IndexExpr &count, const std::string &noun) {
  return describeSize(count) + " " + noun + (count == 1 ? "" : "s");
}

void printTile(std::ostream &out, const Tiling &tiling) {
  const Space &space = tiling.analysis->space;
  std::string tile;
  std::string whole;
  for (int axis : sortAxes(space.getLead().variables(), space.getLead())) {
    std::string separator = tile.empty() ? "" : " x ";
    tile.insert(0, std::to_string(tiling.tile.sizes[axis]) + separator);
    whole.insert(0, describeSize(space.axes[axis].extent) + separator);
  }
  if (tile.empty())
    tile = whole = "1";
  out << "tile: " << tile << (space.order ? " of " : " of the output's ")
      << whole << " elements";
  if (tiling.tile.halo != 0)
    out << " (reaches " << tiling.tile.halo << " further, to end on a sector)";
  out << "\n";
}

/// For each offset in `output`, the work-item that stores it in the first tile.
/// Empty if that depends on run-time sizes.
std::map<int64_t, int64_t> findOwners(const Plan &plan, size_t output) {
  Walker walker(plan);
  std::map<int64_t, int64_t> owners;
  for (const Sweep *sweep : walker.enter(0, 0)) {
    const Pieces &store = sweep->stores[output];
    walker.forEachStored(*sweep, store, [&](Walker::Taken taken, size_t piece) {
      int64_t bit = (walker.get(store.pieces[piece].byteOffset) * 8) +
                    walker.get(store.pieces[piece].bitInByte);
      for (int64_t lane = 0; lane < store.width; ++lane)
        owners[(bit / store.laneBits) + lane] = taken.workItem;
    });
  }
  if (walker.sawSymbol)
    owners.clear();
  return owners;
}

/// Only a small tile is drawn. A row of the picture ends at each gap in memory.
void drawTile(std::ostream &out, const Tiling &tiling, const Plan &plan) {
  constexpr int64_t maxElements = 256;
  if (!plan.groups.isConstant() || tiling.analysis->space.order ||
      tiling.sweep.getItems() * tiling.sweep.width > maxElements)
    return;
  int64_t strip = tiling.sweep.stripElements;
  int64_t columns = strip <= maxGridColumns ? strip : maxGridColumns / 2;
  std::vector<GridRow> rows;
  int64_t next = -1;
  for (auto [offset, workItem] :
       findOwners(plan, tiling.analysis->space.lead)) {
    if (offset != next || std::ssize(rows.back().cells) == columns)
      rows.push_back({std::to_string(offset)});
    rows.back().cells.push_back(std::to_string(workItem));
    next = offset + 1;
  }
  if (!rows.empty() && std::ssize(rows) <= maxGridRows)
    out << "the work-item that stores each element of the first tile, by "
           "offset:\n"
        << drawGrid(rows);
}

void printInput(std::ostream &out, const Tiling &tiling, size_t input,
                const Pieces &load) {
  const auto &[footprint, stage, facts] = tiling.reads[input];
  out << "input " << input << ": ";
  if (stage)
    out << "through SLM, " << describeCount(stage->rows, "strip") << " of "
        << describeBytes(footprint.stripElements, load.laneBits) << " in "
        << stage->chunkBytes << " B loads"
        << (stage->maxSkippedBits != 0 ? ", realigned" : "");
  else if (facts->access->isPerRow)
    out << "once a row";
  else if (facts->access->isKeyed)
    out << "gathered, in " << describeBytes(load.width, load.laneBits)
        << " loads";
  else if (load.chunkBytes != 0)
    out << "direct, picked from " << load.chunkBytes << " B loads";
  else if (tiling.analysis->directReads[input].laneStride == 0)
    out << "direct, shared by neighbouring elements";
  else
    out << "direct, in " << describeBytes(load.width, load.laneBits)
        << " loads";
  out << "\n";
}

void printOutput(std::ostream &out, const Tiling &tiling, size_t output,
                 const Pass &pass) {
  const Pieces &store = pass.main.stores[output];
  const Access &write = tiling.analysis->space.writes[output];
  bool isDrained = tiling.rows && tiling.rows->drainBytes[output] != 0;
  out << "output: ";
  if (write.isPerRow) {
    out << "once a row\n";
    return;
  }
  if (write.isKeyed)
    out << "scattered,";
  else
    out << (isDrained ? "through SLM, " : "")
        << describeCount(tiling.sweep.rows, "strip") << " of "
        << describeBytes(tiling.sweep.stripElements, store.laneBits);
  out << " in "
      << describeBytes(isDrained ? vectorBytes * 8 / store.laneBits
                                 : store.width,
                       store.laneBits)
      << " stores" << (pass.edges.empty() ? "" : ", row ends apart") << "\n";
}

void printRows(std::ostream &out, const RowShape &rows, const Plan &plan) {
  int64_t count = rows.getWorkItems() / rows.getWorkItemsPerRow();
  out << "reduction: " << describeCount(count * rows.getRowLanes(), "row")
      << " a work-group, "
      << describeCount(rows.getWorkItemsPerRow(), "work-item") << " a row, ";
  if (rows.isHeld)
    out << "in registers";
  else
    out << plan.passes.size() << (plan.passes.size() == 1 ? " pass" : " passes")
        << " over " << describeCount(plan.steps, "tile");
  out << (rows.isRelayed ? ", relayed in SLM\n" : "\n");
}

/// A reduction has one tiling for all of its passes.
void printOperands(std::ostream &out, const Tiling &tiling,
                   std::span<const Pass> passes) {
  const Space &space = tiling.analysis->space;
  for (size_t input = 0; input < space.reads.size(); ++input) {
    auto pass = std::ranges::find_if(passes, [&](const Pass &each) {
      return each.main.loads[input].pieces.isUsed();
    });
    const Pass &loading = pass == passes.end() ? passes.back() : *pass;
    if (!space.reads[input].isSkipped)
      printInput(out, tiling, input, loading.main.loads[input].pieces);
  }
  for (size_t output = 0; output < space.writes.size(); ++output)
    if (!space.writes[output].isSkipped)
      printOutput(out, tiling, output, passes.back());
}

} // namespace

std::string explain(const Choice &choice, const Plan &plan) {
  const auto &[tilings, cost] = choice;
  const Tiling &tiling = tilings.front();
  std::ostringstream out;
  out << describeCount(plan.groups, "work-group") << " of "
      << describeCount(plan.groupSize, "work-item") << " and " << plan.slmBytes
      << " B of SLM\n";
  if (plan.passes.empty())
    return out.str() + "the rows are empty";
  printTile(out, tiling);
  drawTile(out, tiling, plan);
  if (tiling.rows) {
    printOperands(out, tiling, plan.passes);
    printRows(out, *tiling.rows, plan);
  } else {
    for (size_t pass = 0; pass < tilings.size(); ++pass) {
      out << (pass == 0 ? "" : "then, in another order:\n");
      printOperands(out, tilings[pass], {&plan.passes[pass], 1});
    }
  }
  out << std::fixed << std::setprecision(2)
      << "modelled time: " << cost.getTotal() << " copies = memory "
      << cost.memory << " + ragged ends " << cost.raggedEnds << " + gathers "
      << cost.gathers << " + instructions " << cost.instructions << " + idle "
      << cost.idle;
  return out.str();
}

std::string explainWeights(const Choice &choice, const Target &target) {
  std::ostringstream out;
  out << std::fixed << std::setprecision(4) << "\nby weight: total "
      << choice.cost.getTotal();
  for (auto [name, part] : splitCostByWeight(choice.tilings.front(), target))
    if (std::abs(part) >= 1e-4)
      out << ", " << name << " " << part;
  return out.str();
}

} // namespace gpuprim
