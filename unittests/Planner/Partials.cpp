// Follows partial results through lanes, shuffles, slots and later shuffles.
#include "Partials.h"

#include <algorithm>

namespace gpuprim::test {

Status reserveSlots(Machine &machine) {
  const std::optional<Rows> &rows = machine.plan.rows;
  const std::optional<Reduction> &reduction = machine.problem.reduction;
  if (!rows || !reduction || rows->slots == 0)
    return {};
  for (size_t phase = 0; phase < reduction->phases.size(); ++phase) {
    for (size_t value = 0;
         int64_t bytes : reduction->phases[phase].partialBytes) {
      int64_t start = rows->slotOffsets.at(phase).at(value++);
      int64_t end = start + (rows->slots * bytes);
      if (start % bytes != 0 || end > machine.plan.slmBytes)
        return makeError("the slots at ", start, " are misplaced");
      for (int64_t bit = start * 8; bit < end * 8; bit += unitBits)
        if (std::exchange(machine.slm[bit / unitBits], garbage))
          return makeError("the slots of two values collide at ", bit / 8);
    }
  }
  return {};
}

Partials::Partials(Machine &machine, std::span<const std::vector<int64_t>> rows)
    : machine(machine), plan(machine.plan.rows.value()), rows(rows),
      sums(rows.size(), std::vector<uint64_t>(plan.sweep.width)),
      lastPoints(rows.size(), std::vector(plan.sweep.width, garbage)) {}

Status Partials::add(std::span<const int64_t> points) {
  int64_t workItem = machine.getWorkItem();
  auto rowOfLane = std::span(plan.rowOfLane).first(points.size());
  for (int64_t row = 0; row < plan.sweep.width; ++row)
    if (std::ranges::count(rowOfLane, row) * plan.sweep.width !=
        std::ssize(points))
      return makeError("an item's rows have unequal shares of its lanes");
  for (size_t lane = 0; lane < points.size(); ++lane) {
    int64_t point = points[lane];
    int64_t row = rowOfLane[lane];
    if (point == garbage)
      continue;
    if (rows[workItem][row] != machine.expected.getRow(point))
      return makeError("point ", point, " is taken for one of row ",
                       rows[workItem][row]);
    if (std::exchange(lastPoints[workItem][row], point) > point &&
        machine.problem.reduction.value().isOrdered)
      return makeError("point ", point, " comes out of order");
    sums[workItem][row] += scramble(point);
  }
  return {};
}

Status Partials::forEachSum(const std::function<Status(uint64_t &)> &visit) {
  for (int64_t workItem = 0; workItem < std::ssize(sums); ++workItem) {
    machine.values.variables[WorkItemVariable] = workItem;
    for (int64_t lane = 0; lane < plan.sweep.width; ++lane) {
      machine.values.variables[LaneVariable] = lane;
      GPUPRIM_TRY(visit(sums[workItem][lane]));
    }
  }
  return {};
}

Status Partials::shuffle(std::span<const int64_t> distances) {
  for (int64_t distance : distances) {
    if (distance >= machine.plan.subGroupSize)
      return makeError("a shuffle leaves its sub-group");
    std::vector<std::vector<uint64_t>> before = sums;
    for (size_t workItem = 0; workItem < sums.size(); ++workItem)
      for (int64_t lane = 0; lane < plan.sweep.width; ++lane)
        sums[workItem][lane] += before[workItem ^ distance][lane];
  }
  return {};
}

Status Partials::passThroughSlots() {
  std::map<int64_t, uint64_t> slots;
  GPUPRIM_TRY(forEachSum([&](uint64_t &sum) -> Status {
    int64_t number = machine.get(plan.written.number);
    if (machine.get(plan.written.exists) != 0 &&
        (number < 0 || number >= plan.slots ||
         !slots.try_emplace(number, sum).second))
      return makeError("slot ", number, " is written twice or does not exist");
    return {};
  }));
  auto add = [&](std::span<const Rows::Slot> read, uint64_t &sum) -> Status {
    for (const Rows::Slot &slot : read) {
      if (machine.get(slot.exists) == 0)
        continue;
      int64_t number = machine.get(slot.number);
      if (number < 0 || number >= plan.slots)
        return makeError("slot ", number, " is read and does not exist");
      sum += slots.contains(number) ? slots[number] : scramble(garbage);
    }
    return {};
  };
  for (int64_t workItem = 0; workItem < std::ssize(sums); ++workItem) {
    machine.values.variables[WorkItemVariable] = workItem;
    for (const auto &[first, others] : plan.relays) {
      if (machine.get(first.exists) == 0)
        continue;
      uint64_t sum = 0;
      GPUPRIM_TRY(add({&first, 1}, sum));
      for (int64_t round = 0; round < plan.relayRounds; ++round) {
        machine.values.variables[RoundVariable] = round;
        GPUPRIM_TRY(add(others, sum));
      }
      slots[machine.get(first.number)] = sum;
    }
  }
  return forEachSum([&](uint64_t &sum) {
    // A work-item starts from its first slot, whether or not that exists.
    sum = machine.get(plan.read.front().exists) != 0 ? 0 : scramble(garbage);
    return add(plan.read, sum);
  });
}

Status Partials::finish() {
  if (machine.problem.reduction.value().isOrdered &&
      (plan.slots != 0 || !plan.shuffles.empty()))
    return makeError("work-items share a row that must be taken in order");
  GPUPRIM_TRY(shuffle(plan.shuffles));
  if (plan.slots != 0) {
    GPUPRIM_TRY(passThroughSlots());
    GPUPRIM_TRY(shuffle(plan.laterShuffles));
  }
  return forEachSum([&](uint64_t &sum) -> Status {
    int64_t row =
        rows[machine.getWorkItem()][machine.values.variables[LaneVariable]];
    if (row != garbage && sum != machine.expected.rowSums.at(row))
      return makeError("work-item ", machine.getWorkItem(),
                       " has the wrong result for row ", row);
    return {};
  });
}

} // namespace gpuprim::test
