// Memory is modelled in half bytes, and SLM holds the address that each came
// from. The expected addresses come from Layout, not from the planner.
#include "Simulator.h"

#include <algorithm>
#include <array>
#include <map>

namespace gpuprim::test {

namespace {

constexpr int64_t unitBits = 4;
constexpr int64_t garbage = -1;

struct Concrete {
  Layout layout;
  std::vector<int64_t> shape;
  int64_t bits;

  int64_t getBit(ShapeRef index) const {
    return layout.getElementOffset(shape, index) * bits;
  }
  int64_t getBytes() const {
    return layout.getRequiredBytes(shape, static_cast<int>(bits));
  }
};

class Simulator {
public:
  Simulator(const Problem &problem, std::span<const int64_t> symbols)
      : problem(problem), symbols(symbols) {
    for (const ProblemInput &input : problem.inputs)
      inputs.push_back(resolve(input.tensor));
    listElements(resolve(problem.outputs.front()));
  }

  Status run(std::span<const Plan> plans) {
    const Plan &plan = *std::ranges::find_if(
        plans, [&](const Plan &variant) { return get(variant.guard) != 0; });
    for (int64_t group = 0; group < get(plan.groups); ++group) {
      variables[GroupVariable] = group;
      for (int64_t step = 0; step < get(plan.steps); ++step) {
        variables[StepVariable] = step;
        GPUPRIM_TRY(runTile(plan));
      }
    }
    if (!pending.empty())
      return makeError("bit ", pending.begin()->first, " is never written");
    return {};
  }

private:
  int64_t get(const IndexExpr &expr) const {
    return evaluate(expr, [&](const Atom &leaf) {
      return leaf.kind == Atom::Kind::Symbol ? symbols[leaf.id]
                                             : variables[leaf.id];
    });
  }

  std::vector<int64_t> getAll(std::span<const IndexExpr> exprs) const {
    std::vector<int64_t> values;
    for (const IndexExpr &expr : exprs)
      values.push_back(get(expr));
    return values;
  }

  Concrete resolve(const PlacedTensor &tensor) const {
    Concrete concrete{tensor.layout, getAll(tensor.shape), tensor.elementBits};
    concrete.layout.strides = getAll(tensor.strides);
    if (tensor.layout.isView())
      concrete.layout.offset = get(tensor.offset);
    return concrete;
  }

  void listElements(const Concrete &output) {
    std::vector<int64_t> box = output.layout.isView()
                                   ? output.shape
                                   : output.layout.getPaddedShape(output.shape);
    std::vector<int64_t> index(box.size());
    size_t carried = 0;
    do {
      auto &sources = pending[output.getBit(index)];
      if (std::ranges::equal(index, output.shape, std::less{})) {
        std::ranges::copy(index, variables.begin());
        sources.emplace();
        for (size_t input = 0; input < inputs.size(); ++input)
          sources->push_back(
              get(problem.inputs[input].isValid) == 0
                  ? garbage
                  : inputs[input].getBit(getAll(problem.inputs[input].index)));
      }
      for (carried = 0;
           carried < box.size() && ++index[carried] == box[carried]; ++carried)
        index[carried] = 0;
    } while (carried < box.size());
  }

  Status runTile(const Plan &plan) {
    slm.assign(plan.slmBytes * 8 / unitBits, std::nullopt);
    for (const Stage &stage : plan.stages)
      GPUPRIM_TRY(runStage(stage));
    GPUPRIM_TRY(runSweep(plan.main));
    for (const Sweep &edge : plan.edges)
      if (get(edge.isNeeded) != 0)
        GPUPRIM_TRY(runSweep(edge));
    return {};
  }

  Status runStage(const Stage &stage) {
    int64_t units = stage.chunkBytes * 8 / unitBits;
    int64_t bytes = inputs[stage.input].getBytes();
    std::vector<int64_t> loaded((stage.items + 1) * units, garbage);
    for (int64_t item = 0; item < stage.items; ++item) {
      variables[ItemVariable] = item;
      if (get(stage.isNeeded) == 0)
        continue;
      int64_t source = get(stage.source);
      if (source < 0 || source % stage.chunkBytes != 0 ||
          source + (stage.bufferBytes ? 1 : stage.chunkBytes) > bytes)
        return makeError("a stage loads byte ", source, " of ", bytes);
      for (int64_t unit = 0; unit < units; ++unit)
        loaded[(item * units) + unit] = (source * 8) + (unit * unitBits);
    }
    int64_t wordUnits = stage.getWordBytes() * 8 / unitBits;
    for (int64_t first = 0; first < stage.items * units; first += wordUnits) {
      variables[ItemVariable] = first / units;
      variables[LaneVariable] = first % units / wordUnits;
      auto target = static_cast<size_t>(get(stage.target) * 2);
      int64_t source = first + (get(stage.shift) / unitBits);
      for (int64_t unit = 0; unit < wordUnits; ++unit, ++target) {
        if (target >= slm.size() || slm[target])
          return makeError("a stage collides or leaves SLM at ", target / 2);
        slm[target] = loaded[source + unit];
      }
    }
    return {};
  }

  /// The input's bit that a lane ends up with.
  Result<int64_t> read(const Read &read, const Concrete &input) const {
    if (get(read.isSafe) == 0)
      return garbage;
    int64_t bit = get(read.bitOffset);
    auto limit = read.isStaged ? static_cast<int64_t>(slm.size()) * unitBits
                               : input.getBytes() * 8;
    if (bit < 0 || bit + input.bits > limit)
      return makeError("a sweep reads bit ", bit, " of ", limit);
    return read.isStaged ? slm[bit / unitBits].value_or(garbage) : bit;
  }

  Status runLane(const Sweep &sweep) {
    std::vector<int64_t> sources;
    for (size_t input = 0; input < inputs.size(); ++input) {
      Result<int64_t> source = read(sweep.inputs[input], inputs[input]);
      GPUPRIM_TRY(source);
      sources.push_back(*source);
    }
    bool skipsPadding = problem.outputs.front().layout.isView();
    if (get(sweep.isStored) == 0 || (skipsPadding && get(sweep.isLogical) == 0))
      return {};
    int64_t bit = get(sweep.outputBitOffsets.front());
    auto element = pending.extract(bit);
    if (!element)
      return makeError("bit ", bit, " is written twice or is no element");
    if (element.mapped().has_value() != (get(sweep.isLogical) != 0))
      return makeError("bit ", bit, " is confused with padding");
    auto isAsWanted = [](int64_t wanted, int64_t source) {
      return wanted == garbage || wanted == source;
    };
    if (element.mapped() &&
        !std::ranges::equal(*element.mapped(), sources, isAsWanted))
      return makeError("bit ", bit, " comes from the wrong place");
    return {};
  }

  Status runSweep(const Sweep &sweep) {
    for (int64_t item = 0; item < sweep.items; ++item) {
      variables[ItemVariable] = item;
      variables[LaneVariable] = 0;
      if (get(sweep.isStored) == 0)
        continue;
      for (int64_t lane = 0; lane < sweep.width; ++lane) {
        variables[LaneVariable] = lane;
        GPUPRIM_TRY(runLane(sweep));
      }
    }
    return {};
  }

  const Problem &problem;
  std::span<const int64_t> symbols;
  std::vector<Concrete> inputs;
  std::array<int64_t, maxVariables> variables{};
  /// For each element yet to be written, its sources; none for padding.
  std::map<int64_t, std::optional<std::vector<int64_t>>> pending;
  std::vector<std::optional<int64_t>> slm;
};

} // namespace

Status simulate(const Problem &problem, std::span<const Plan> plans,
                std::span<const int64_t> symbols) {
  return Simulator(problem, symbols).run(plans);
}

} // namespace gpuprim::test
