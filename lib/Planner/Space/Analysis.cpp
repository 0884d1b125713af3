// Finds how each input looks from the lead's order.
#include "Analysis.h"

#include <algorithm>
#include <bit>

namespace gpuprim {

static void findChunkLanes(const Space &space, const Access &input, int axis,
                           DirectRead &read) {
  if (input.isKeyed || input.elementBits < 8 || input.elementBits > 32 ||
      input.getBufferAlignment() < vectorBytes)
    return;
  int64_t perChunk = vectorBytes * 8 / input.elementBits;
  if (2 * read.laneStride > static_cast<double>(perChunk))
    return;
  IndexExpr place = floorMod(input.getOffset(), perChunk);
  read.fixedAxes = place.variables() & space.getReducedAxes() & ~setOf(axis);
  place = substitute(place, read.fixedAxes, [](int) { return 0; });
  for (int64_t lanes = 2; lanes <= maxLanes && read.chunkLanes == 0; lanes *= 2)
    if (substitute(place, axis, space.getVariable(axis) * lanes).isConstant())
      read.chunkLanes = lanes;
}

static void findValidGrain(const Space &space, const Access &input,
                           DirectRead &read) {
  VariableSet axes = input.isValid.variables();
  if (!std::has_single_bit(axes) || (axes & space.getReducedAxes()) == 0)
    return;
  read.validAxis = std::countr_zero(axes);
  IndexExpr block = space.getVariable(read.validAxis);
  for (int64_t grain = 2; grain <= 4096; grain *= 2) {
    IndexExpr point = block * grain + makeCounter(LaneVariable, grain);
    if (substitute(input.isValid, read.validAxis, point)
            .dependsOn(LaneVariable))
      break;
    read.validGrain = grain;
  }
}

static DirectRead getDirectRead(const Space &space, const Access &input) {
  if (space.getLead().digits.empty())
    return {};
  int axis = space.getLead().digits[0].coordinate.asVariable();
  IndexExpr offset = input.getOffset();
  IndexExpr leadOffset = space.getLead().getOffset();
  DirectRead read{.width = maxLanes,
                  .laneStride = static_cast<double>(
                      std::abs(space.estimate(substitute(offset, axis, 1)) -
                               space.estimate(offset)))};
  read.followsLead =
      !input.isKeyed && input.isInside == 1 && offset == leadOffset;
  read.isKeyedByLane =
      axis >= 0 && (input.getKeyAxes() & setOf(axis)) != 0 &&
      std::ranges::any_of(input.keyedDigits,
                          [](const Digit &digit) { return digit.stride == 1; });
  for (; read.width > 1; read.width /= 2) {
    IndexExpr lane = makeCounter(LaneVariable, read.width);
    IndexExpr index = space.getVariable(axis) * read.width + lane;
    IndexExpr inLane = substitute(offset, axis, index);
    if (std::ranges::any_of(input.keySources, [&](const IndexExpr &source) {
          return substitute(source, axis, index).dependsOn(LaneVariable);
        }))
      continue;
    if (!inLane.dependsOn(LaneVariable))
      return {read.width, 0};
    IndexExpr lag = inLane - substitute(leadOffset, axis, index);
    if (!lag.dependsOn(LaneVariable) &&
        knownAlignment(lag, read.width) == read.width &&
        !substitute(input.isInside, axis, index).dependsOn(LaneVariable))
      break;
  }
  if (read.width == 1 && axis >= 0)
    findChunkLanes(space, input, axis, read);
  return read;
}

static int64_t getKeyedWidth(const Space &space, const Access &output) {
  if (output.keyedDigits.empty() || output.isPerRow ||
      space.getLead().digits.empty())
    return maxLanes;
  int64_t width = getDirectRead(space, output).width;
  return knownAlignment(output.getKeyedOffset(), width);
}

static WorkFacts describeWork(const Space &space, const AxisWork &work) {
  WorkFacts facts{work.variables(), maxLanes,
                  static_cast<double>(work.instructions)};
  if (space.getLead().digits.empty())
    return facts;
  int axis = space.getLead().digits[0].coordinate.asVariable();
  auto differs = [&](const IndexExpr &source) {
    return substitute(source, axis,
                      space.getVariable(axis) * facts.lanes +
                          makeCounter(LaneVariable, facts.lanes))
        .dependsOn(LaneVariable);
  };
  while (facts.lanes > 1 && std::ranges::any_of(work.sources, differs))
    facts.lanes /= 2;
  return facts;
}

static std::optional<VariableSet>
findSharedAxes(std::span<const WorkFacts> work) {
  constexpr double leastInstructions = 4;
  VariableSet axes = 0;
  double instructions = 0;
  for (const WorkFacts &part : work) {
    if (part.lanes > 2)
      continue;
    axes |= part.axes;
    instructions += part.instructions;
  }
  return instructions >= leastInstructions ? std::optional(axes) : std::nullopt;
}

AccessFacts::AccessFacts(const Space &space, const Access &access)
    : access(&access),
      baseAlignment(
          knownAlignment(access.base + access.getKeyedOffset(), maxAlignment)),
      nominalBytes(space.estimateElements(access) *
                   static_cast<double>(access.elementBits) / 8),
      hasUnitStride(access.digits.empty() || access.digits[0].stride == 1) {
  const Digit *inner = nullptr;
  for (const Digit &digit : access.digits) {
    digits.push_back({.maxExtent = digit.extent.range().high,
                      .nominalExtent = static_cast<double>(
                          std::max<int64_t>(space.estimate(digit.extent), 1)),
                      .alignment = knownAlignment(digit.stride, maxAlignment),
                      .continuesInner = inner && inner->isFollowedBy(digit)});
    inner = &digit;
  }
}

/// Whether each lane has a key from memory into a short dim, and the keys are
/// about as many as its elements.
static bool mayStageWhole(const Space &space, const Access &table,
                          const DirectRead &read) {
  constexpr int64_t mostElements = 1 << 15;
  if (!table.areKeysData || table.isPerRow || table.keyedDigits.size() != 1 ||
      read.width > 1 || read.laneStride != 0)
    return false;
  const Digit &digit = table.keyedDigits.front();
  return digit.coordinate.asVariable() >= 0 && digit.extent.isConstant() &&
         digit.extent.constant() <= mostElements &&
         2 * space.estimateElements(table) >= space.estimateHeld(table);
}

static Access unfoldKeys(const Space &space, Access table) {
  table.digits.insert(table.digits.begin() + space.countDigitsWithinKeys(table),
                      table.keyedDigits.front());
  table.keyedDigits.clear();
  return table;
}

WholeTable::WholeTable(const Space &space, const Access &table)
    : access(unfoldKeys(space, table)), facts(space, access) {
  const Digit &keyed = table.keyedDigits.front();
  spanBytes = static_cast<double>(space.estimate(keyed.stride)) *
              static_cast<double>(keyed.extent.constant() * table.elementBits) /
              8;
}

static double countGathered(const Analysis &analysis, const Access &table) {
  double count = 1;
  for (int axis = 0; double extent : analysis.nominalExtents)
    if (((table.variables() | table.getKeyAxes()) & setOf(axis++)) != 0)
      count *= extent;
  return count;
}

Analysis::Analysis(Space analyzed, bool isFlattened)
    : space(std::move(analyzed)), isFlattened(isFlattened),
      lead(space, space.getLead()) {
  for (const Axis &axis : space.axes)
    nominalExtents.push_back(
        static_cast<double>(std::max<int64_t>(space.estimate(axis.extent), 1)));
  for (const Access &input : space.reads) {
    reads.emplace_back(space, input);
    directReads.push_back(getDirectRead(space, input));
    findValidGrain(space, input, directReads.back());
    wholeTables.push_back(mayStageWhole(space, input, directReads.back())
                              ? std::make_unique<WholeTable>(space, input)
                              : nullptr);
    // Whatever its reuse, a gather from more than a cache holds is as slow as
    // one from memory.
    isLarge.push_back(space.isLarge(input) ||
                      (directReads.back().laneStride > 1 && !input.isPerRow &&
                       reads.back().nominalBytes > cachedBytes));
  }
  for (const Access &output : space.writes)
    keyedWidths.push_back(getKeyedWidth(space, output));
  for (const AxisWork &part : space.work)
    work.push_back(describeWork(space, part));
  sharedAxes = findSharedAxes(work);
  IndexExpr leadOffset = space.getLead().getOffset();
  for (size_t input = 0; input < reads.size(); ++input)
    if (isLarge[input] &&
        (!space.reads[input].isKeyed || (directReads[input].laneStride > 1 &&
                                         !directReads[input].isKeyedByLane)) &&
        space.reads[input].getOffset() != leadOffset &&
        (!transposedInput ||
         reads[input].nominalBytes > transposedInput->nominalBytes))
      transposedInput = &reads[input];
  for (size_t input = 0; input < reads.size(); ++input) {
    const Access &table = space.reads[input];
    double times = countGathered(*this, table) / space.estimateElements(table);
    // Nothing is known of a table with `?` rows.
    if (!space.reduction &&
        std::ranges::any_of(table.keyedDigits, [](const Digit &digit) {
          return !digit.extent.isConstant();
        }))
      times = std::max(times, 2.0);
    if (isLarge[input] && table.isKeyed && !directReads[input].isKeyedByLane &&
        times >= 2 &&
        (!regatheredInput ||
         reads[input].nominalBytes > regatheredInput->nominalBytes)) {
      regatheredInput = &reads[input];
      regathers = times;
    }
  }
}

} // namespace gpuprim
