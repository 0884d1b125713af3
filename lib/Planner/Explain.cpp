// Prints a plan's tile, accesses and cost.
#include "Explain.h"

#include "ExplainTile.h"
#include "Grid.h"

#include <iomanip>
#include <sstream>

namespace gpuprim {

namespace {

std::string describeSize(const IndexExpr &size) {
  return size.isConstant() ? size.str() : "?";
}

std::string describeBytes(int64_t elements, const Access &access) {
  int64_t bits = elements * access.elementBits;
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
  out << "tile: " << tile << " of the output's " << whole << " elements";
  if (tiling.tile.halo != 0)
    out << " (reaches " << tiling.tile.halo << " further, to end on a sector)";
  out << "\n";
}

void printInput(std::ostream &out, const Tiling &tiling, size_t number) {
  const Access &access = tiling.analysis->space.inputs[number];
  const InputTiling &input = tiling.inputs[number];
  const DirectRead &read = tiling.analysis->directReads[number];
  out << "input " << number << ": ";
  if (input.stage)
    out << "through SLM, " << describeCount(input.stage->rows, "run") << " of "
        << describeBytes(input.footprint.runElements, access) << " in "
        << input.stage->chunkBytes << " B loads"
        << (input.stage->maxLeadBits != 0 ? ", realigned" : "");
  else if (read.laneStride == 0)
    out << "direct, shared by neighbouring elements";
  else
    out << "direct, in "
        << describeBytes(std::min({read.width, tiling.sweep.width,
                                   8 * vectorBytes / access.elementBits}),
                         access)
        << " loads";
  out << "\n";
}

} // namespace

std::string explain(const Tiling &tiling, const Cost &cost, const Plan &plan) {
  const Space &space = tiling.analysis->space;
  std::ostringstream out;
  out << describeCount(plan.groups, "work-group") << " of "
      << describeCount(plan.groupSize, "work-item") << " and " << plan.slmBytes
      << " B of SLM\n";
  printTile(out, tiling);
  out << drawTile(tiling, plan);
  for (size_t input = 0; input < space.inputs.size(); ++input)
    printInput(out, tiling, input);
  for (const Access &output : space.outputs)
    out << "output: " << describeCount(tiling.sweep.rows, "run") << " of "
        << describeBytes(tiling.sweep.runElements, output) << " in "
        << describeBytes(tiling.sweep.width, output) << " stores"
        << (plan.edges.empty() ? "" : ", row ends apart") << "\n";
  if (plan.reduction)
    out << "reduction: " << plan.reduction->slots << " sums a work-group, over "
        << describeCount(plan.steps, "tile") << "\n";
  out << std::fixed << std::setprecision(2)
      << "modelled time: " << cost.getTotal() << " copies = memory "
      << cost.memory << " + ragged ends " << cost.raggedEnds << " + gathers "
      << cost.gathers << " + instructions " << cost.instructions << " + idle "
      << cost.idle;
  return out.str();
}

} // namespace gpuprim
