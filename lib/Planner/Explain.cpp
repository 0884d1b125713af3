// Prints a plan's tile, accesses and cost.
#include "Explain.h"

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

void printTile(std::ostream &out, const Tiling &tiling) {
  const Space &space = tiling.analysis->space;
  out << "tile, innermost axis first:";
  const char *separator = " ";
  for (int axis : sortAxes(space.getLead().variables(), space.getLead()))
    out << std::exchange(separator, ", ") << tiling.tile.sizes[axis] << " of "
        << describeSize(space.axes[axis].extent);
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
    out << "through SLM, " << input.stage->rows << " runs of "
        << describeBytes(input.footprint.runElements, access) << " in "
        << input.stage->chunkBytes << " B loads"
        << (input.stage->maxLeadBits != 0 ? ", realigned" : "");
  else if (read.laneStride == 0)
    out << "direct, shared by neighbouring elements";
  else
    out << "direct, in "
        << describeBytes(std::min(read.width, tiling.sweep.width), access)
        << " pieces";
  out << "\n";
}

} // namespace

std::string explain(const Tiling &tiling, const Cost &cost, const Plan &plan) {
  const Space &space = tiling.analysis->space;
  std::ostringstream out;
  out << describeSize(plan.groups) << " work-groups of " << plan.groupSize
      << ", " << plan.slmBytes << " B of SLM\n";
  printTile(out, tiling);
  for (size_t input = 0; input < space.inputs.size(); ++input)
    printInput(out, tiling, input);
  for (const Access &output : space.outputs)
    out << "output: " << tiling.sweep.rows << " runs of "
        << describeBytes(tiling.sweep.runElements, output) << " in "
        << describeBytes(tiling.sweep.width, output) << " stores"
        << (plan.edges.empty() ? "" : ", row ends apart") << "\n";
  if (plan.reduction)
    out << "reduction: " << plan.reduction->slots << " sums a work-group, over "
        << describeSize(plan.steps) << " tiles\n";
  out << std::fixed << std::setprecision(3) << "modelled cost "
      << cost.getTotal() << " = memory " << cost.memory << " + ragged ends "
      << cost.raggedEnds << " + gathers " << cost.gathers << " + instructions "
      << cost.instructions << " + idle " << cost.idle;
  return out.str();
}

} // namespace gpuprim
