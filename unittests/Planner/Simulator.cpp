// Takes each work-group through its passes, steps, stages and sweeps.
#include "Simulator.h"

#include "Partials.h"

#include <algorithm>
#include <unordered_set>

namespace gpuprim::test {

namespace {

class Simulator {
public:
  Simulator(const Problem &problem, const Plan &plan, const Values &sizes)
      : problem(problem), plan(plan),
        machine{problem, plan, sizes, Expectation(problem, sizes)},
        visits(plan.passes.size(), std::vector<int>(machine.expected.points)) {}

  Status run() {
    GPUPRIM_TRY(checkPasses());
    machine.slm.resize(plan.slmBytes * 8 / unitBits);
    GPUPRIM_TRY(reserveSlots(machine));
    // The stages of a single loop are done with before a slot is written.
    if (plan.passes.size() == 1 && plan.steps != 1)
      std::ranges::fill(machine.slm, std::nullopt);
    slmWithoutStages = machine.slm;
    for (int64_t group = 0; group < machine.get(plan.groups); ++group) {
      machine.values.variables[GroupVariable] = group;
      if (plan.rows)
        GPUPRIM_TRY(runRowSweep(plan.rows->sweep));
      for (size_t pass = 0; pass < plan.passes.size(); ++pass)
        GPUPRIM_TRY(runPass(pass));
      GPUPRIM_TRY(checkDrains());
    }
    return checkNothingIsLeft();
  }

private:
  /// Whether a sweep's results need an input. `phases` are those of its pass.
  bool needs(const Sweep &sweep, std::span<const Phase> phases,
             size_t input) const {
    if (problem.reduction)
      return std::ranges::any_of(
          phases, [&](const Phase &phase) { return phase.usesRead[input]; });
    for (size_t output = 0; const Write &write : problem.writes)
      if (sweep.stores[output++].isUsed() &&
          (write.usesRead.empty() || write.usesRead[input]))
        return true;
    return false;
  }

  static bool stores(const Sweep &sweep) {
    return std::ranges::any_of(sweep.stores, &Pieces::isUsed);
  }

  Status checkOperands(const Sweep &sweep, std::span<const Phase> phases,
                       bool followsStores) const {
    for (size_t input = 0; input < problem.reads.size(); ++input) {
      bool isLoaded = sweep.loads[input].pieces.isUsed();
      if (!isLoaded && needs(sweep, phases, input))
        return makeError("a sweep lacks input ", input);
      if (isLoaded && followsStores && problem.reads[input].mayBeOverwritten)
        return makeError("input ", input, " may be overwritten before a pass");
    }
    return {};
  }

  /// Checks what holds for all work-groups alike.
  Status checkPasses() const {
    if (plan.rows.has_value() != problem.reduction.has_value())
      return makeError("the plan and the problem disagree about rows");
    std::span<const Phase> phases;
    if (problem.reduction)
      phases = problem.reduction->phases;
    bool hasStored = false;
    for (const Pass &pass : plan.passes) {
      size_t count = plan.rows ? pass.phases : 0;
      if (count > phases.size() || (count > 1 && plan.steps != 1))
        return makeError("a pass has too many phases");
      GPUPRIM_TRY(checkOperands(pass.main, phases.first(count), hasStored));
      for (const Sweep &edge : pass.edges)
        GPUPRIM_TRY(checkOperands(edge, phases.first(count), hasStored));
      phases = phases.subspan(count);
      hasStored |= stores(pass.main);
      if (hasStored && !phases.empty())
        return makeError("a pass stores before the last phase");
    }
    if (!phases.empty())
      return makeError("no pass does the last phase");
    for (size_t input = 0; const Read &read : problem.reads)
      if (plan.rows &&
          plan.rows->sweep.loads[input++].pieces.isUsed() != read.isPerRow)
        return makeError("the row sweep has the wrong inputs");
    return {};
  }

  /// In a row that exists, just the points must join it.
  Status checkJoins(const Sweep &sweep, std::span<const int64_t> points) {
    for (int64_t lane = 0; lane < sweep.width; ++lane) {
      machine.values.variables[LaneVariable] = lane;
      int64_t row =
          rows[machine.getWorkItem()][plan.rows.value().rowOfLane[lane]];
      if (row != garbage &&
          (machine.get(sweep.joinsRow) != 0) != (points[lane] != garbage))
        return makeError("lane ", lane, " is wrongly counted in row ", row);
    }
    return {};
  }

  /// Calls `visit` with the points of each active item.
  Status
  runSweep(const Sweep &sweep,
           const std::function<Status(std::span<const int64_t>)> &visit) {
    return machine.forEachItem(sweep.deal, [&](size_t) -> Status {
      std::vector<int64_t> none(sweep.width, garbage);
      auto points =
          machine.get(sweep.isActive) == 0 ? none : runItem(machine, sweep);
      GPUPRIM_TRY(points);
      if (plan.rows && &sweep != &plan.rows->sweep)
        GPUPRIM_TRY(checkJoins(sweep, *points));
      if (machine.get(sweep.isActive) == 0)
        return {};
      return visit(*points);
    });
  }

  /// Outside its loop the step has no value, and SLM holds no known tile.
  void leaveSteps() {
    machine.values.variables[StepVariable] = plan.steps == 1 ? 0 : 1 << 20;
    if (plan.steps != 1)
      machine.slm = slmWithoutStages;
  }

  Status runRowSweep(const Sweep &sweep) {
    leaveSteps();
    rows.assign(plan.groupSize, std::vector(sweep.width, garbage));
    return runSweep(sweep, [&](std::span<const int64_t> points) -> Status {
      for (int64_t point : points)
        if (point != garbage && point != machine.expected.getRow(point))
          return makeError("point ", point, " does not start a row");
      rows[machine.getWorkItem()].assign(points.begin(), points.end());
      rowsSeen.insert(points.begin(), points.end());
      return {};
    });
  }

  /// An origin in the padding may have any keys.
  Status bindKeys(const Sweep &origin, size_t input) {
    machine.values.variables[ItemVariable] = 0;
    auto points = runItem(machine, origin);
    GPUPRIM_TRY(points);
    const Operand &table = machine.expected.inputs[input];
    std::vector<int64_t> keys = table.getLastKeys();
    if (points->front() != garbage)
      keys = table.getKeys(machine.expected.getValues(points->front()))
                 .value_or(keys);
    std::ranges::copy(keys, machine.values.variables.begin() + KeyVariable);
    return {};
  }

  Status runPass(size_t number) {
    const Pass &pass = plan.passes[number];
    std::optional<Partials> partials;
    if (plan.rows)
      partials.emplace(machine, rows);
    auto take = [&](std::span<const int64_t> points) {
      for (int64_t point : points)
        if (point != garbage)
          ++visits[number][point];
      return partials ? partials->add(points) : Status();
    };
    for (int64_t step = 0; step < machine.get(plan.steps); ++step) {
      machine.values.variables[StepVariable] = step;
      machine.slm = slmWithoutStages;
      for (const Stage &stage : pass.stages) {
        if (stage.takesKeys)
          GPUPRIM_TRY(bindKeys(pass.origin.value(), stage.input));
        GPUPRIM_TRY(runStage(machine, stage));
      }
      GPUPRIM_TRY(runSweep(pass.main, take));
    }
    leaveSteps();
    for (const Sweep &edge : pass.edges)
      if (plan.rows || machine.get(edge.isNeeded) != 0)
        GPUPRIM_TRY(runSweep(edge, take));
    return partials ? partials->finish() : Status();
  }

  /// A drain must take all that the sweep has stored, and no more.
  Status checkDrains() {
    for (const Drain &drain : plan.drains) {
      int64_t bytes = machine.get(drain.bytes);
      if (machine.get(drain.start) % vectorBytes != 0 ||
          bytes > drain.deal.count * vectorBytes ||
          (drain.slmOffset % vectorBytes) != 0 ||
          drain.slmOffset + bytes > plan.slmBytes)
        return makeError("a drain is misaligned, or too small");
      machine.undrainedBytes += bytes;
    }
    return machine.undrainedBytes == 0
               ? Status()
               : makeError("a drain takes bytes that no item stored");
  }

  Status checkNothingIsLeft() const {
    for (const std::vector<int> &counts : visits)
      for (size_t point = 0; point < counts.size(); ++point)
        if (counts[point] != 1)
          return makeError("a pass takes point ", point, " ", counts[point],
                           " times");
    for (auto [row, sum] : machine.expected.rowSums)
      if (!rowsSeen.contains(row))
        return makeError("no work-item has row ", row);
    for (size_t output = 0; output < problem.writes.size(); ++output)
      for (auto [bit, content] : machine.expected.contents[output])
        if (content != Expectation::Content::Written)
          return makeError("output ", output, ": bit ", bit,
                           " is never written");
    return {};
  }

  const Problem &problem;
  const Plan &plan;
  Machine machine;
  std::vector<std::optional<int64_t>> slmWithoutStages;
  /// How often each pass has taken each point.
  std::vector<std::vector<int>> visits;
  /// The rows of each work-item of the current group.
  std::vector<std::vector<int64_t>> rows;
  std::unordered_set<int64_t> rowsSeen;
};

} // namespace

Problem nameEachPoint(Problem problem) {
  std::ranges::copy(problem.domain.getDims(),
                    std::back_inserter(problem.indices));
  return problem;
}

Status simulate(const Problem &problem, const Plan &plan,
                std::span<const int64_t> symbols) {
  if (Status status = Simulator(problem, plan, {symbols}).run(); !status)
    return makeError(status.error().message, "\n", plan.explanation);
  return {};
}

} // namespace gpuprim::test
