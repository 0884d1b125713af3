// Runs the first work-group's sweeps on the host, and draws what they store.
#include "ExplainTile.h"

#include "gpuprim/Support/TextGrid.h"

#include <map>

namespace gpuprim {

namespace {

class TileOwners {
public:
  TileOwners(const Plan &plan, int64_t elementBits)
      : groupSize(plan.groupSize), elementBits(elementBits) {
    addSweep(plan.main);
    for (const Sweep &edge : plan.edges)
      addSweep(edge);
  }

  bool isKnown() const { return !sawSymbol; }

  /// A row is `columns` neighbours in memory, or those up to a gap.
  std::vector<GridRow> getRows(int64_t columns) const {
    std::vector<GridRow> rows;
    int64_t next = -1;
    for (const auto &[offset, workItem] : owners) {
      if (offset != next || std::ssize(rows.back().cells) == columns)
        rows.push_back({std::to_string(offset)});
      rows.back().cells.push_back(std::to_string(workItem));
      next = offset + 1;
    }
    return rows;
  }

private:
  int64_t evaluateAt(const IndexExpr &expr, int64_t item, int64_t lane) {
    return evaluate(expr, [&](const Atom &leaf) -> int64_t {
      if (leaf.kind == Atom::Kind::Symbol) {
        sawSymbol = true;
        return 1;
      }
      if (leaf.id == ItemVariable)
        return item;
      return leaf.id == LaneVariable ? lane : 0;
    });
  }

  void addSweep(const Sweep &sweep) {
    if (evaluateAt(sweep.isNeeded, 0, 0) == 0)
      return;
    for (int64_t item = 0; item < sweep.items && isKnown(); ++item)
      for (int64_t lane = 0; lane < sweep.width; ++lane)
        if (evaluateAt(sweep.isStored, item, lane) != 0)
          owners[evaluateAt(sweep.outputBitOffsets.front(), item, lane) /
                 elementBits] = item % groupSize;
  }

  int64_t groupSize;
  int64_t elementBits;
  bool sawSymbol = false;
  /// The work-item for each offset in the output.
  std::map<int64_t, int64_t> owners;
};

} // namespace

std::string drawTile(const Tiling &tiling, const Plan &plan) {
  constexpr int64_t maxElements = 256;
  if (!plan.groups.isConstant() ||
      plan.main.items * plan.main.width > maxElements)
    return "";
  TileOwners owners(plan, tiling.analysis->space.getLead().elementBits);
  int64_t run = tiling.sweep.runElements;
  std::vector<GridRow> rows =
      owners.getRows(run <= maxGridColumns ? run : maxGridColumns / 2);
  if (!owners.isKnown() || rows.empty() || std::ssize(rows) > maxGridRows)
    return "";
  return "the work-item that stores each element of the first tile, by "
         "offset:\n" +
         drawGrid(rows);
}

} // namespace gpuprim
