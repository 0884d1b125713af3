// Prices a tiling. Costs are in bytes that a compute unit could have moved in
// the same time.
#include "Cost.h"

#include "Shapes.h"

#include "gpuprim/Support/Checked.h"

#include <algorithm>
#include <cmath>

namespace gpuprim {

namespace {

/// A number that is fitted to timings.
struct Weight {
  std::string_view name;
  double value;
};

// Sectors wasted by each strip that is read or written, by a strip that touches
// one more cache line than it needs, and by each ragged row.
constexpr Weight readStripWeight{"readStrip", 1};
constexpr Weight writeStripWeight{"writeStrip", 0.28};
constexpr Weight straddleWeight{"straddle", 0.5};
constexpr Weight writeStraddleWeight{"writeStraddle", 1.1};
constexpr Weight raggedRowWeight{"raggedRow", 3};

/// A byte that a tile loads beyond its share, mostly from the cache.
constexpr Weight overlapWeight{"overlap", 0.35};
/// A byte of a much reused input that tiles fetch again from the last-level
/// cache. Only bytes beyond those that a copy of the output would move count.
constexpr Weight refetchWeight{"refetch", 0.12};
/// A byte of short rows that is read across merged axes, where the footprint
/// cannot tell how many sectors a tile wastes.
constexpr Weight flatGatherWeight{"flatGather", 0.28};
/// A cache line that a sub-group's load touches beyond the fewest.
constexpr Weight cacheLineWeight{"cacheLine", 12};
/// The same where keys from memory choose the lines.
constexpr Weight keyedLineWeight{"keyedLine", 6};

// Starting a work-group, a work-item and an item.
constexpr Weight groupWeight{"group", 160};
constexpr Weight workItemWeight{"workItem", 1.3};
constexpr Weight itemWeight{"item", 0.6};
/// An element that a work-item picks out of SLM.
constexpr Weight slmElementWeight{"slmElement", 0.05};
/// The same, if its vector may reach from one row of the tile into the next.
constexpr Weight wrapWeight{"wrap", 0.046};
/// An item whose addresses take divisions, or whose chunk is realigned.
constexpr Weight detourWeight{"detour", 0.25};
/// The same in a reduction's loop, where addresses and sums also hold
/// registers.
constexpr Weight loopDetourWeight{"loopDetour", 2.7};
/// A load of a small input that every step of a loop repeats.
constexpr Weight reloadWeight{"reload", 1.2};
/// An element that takes arithmetic which a stage would have done once.
constexpr Weight repeatedWorkWeight{"repeatedWork", 0.3};

/// An instruction of the body that some of a work-item's points could share.
constexpr Weight workWeight{"work", 0.25};

/// A point whose read and arithmetic may be dropped, but only at run time.
constexpr Weight undecidedWeight{"undecided", 0.15};

/// An instruction that a work-item spends on its rows, and not on its points.
constexpr Weight rowInstructionWeight{"rowInstruction", 0.048};
/// An instruction that merges a step's summary into that of its row.
constexpr Weight mergeWeight{"merge", 0.01};
/// A byte that a later pass reads again, and the extra if it has left the
/// cache.
constexpr Weight rereadWeight{"reread", 0.077};
constexpr Weight missWeight{"miss", 2};
/// The share of the last-level cache that can hold what is read again.
constexpr Weight cacheShareWeight{"cacheShare", 0.8};
/// A work-group loads, computes and stores in turn, and only others fill the
/// gaps. This is the cost with no other, and the part that grows with the body.
constexpr Weight turnoverWeight{"turnover", 0.45};
constexpr Weight pressedTurnoverWeight{"pressedTurnover", 0.26};
/// How much more a reduction's instructions cost if the body leaves none spare.
constexpr Weight pressureWeight{"pressure", 1.7};
/// A sector that one message stores only a part of.
constexpr Weight partialStoreWeight{"partialStore", 3.4};
/// A cache line that a reduction's load or store touches beyond the fewest, and
/// a message of it that is less than a line.
constexpr Weight shortLoadWeight{"shortLoad", 4.2};
constexpr Weight shortStoreWeight{"shortStore", 6.6};
constexpr Weight narrowWeight{"narrow", 6.8};
/// As `register` and `starvation`.
constexpr Weight rowRegisterWeight{"rowRegister", 8.7e-06};
constexpr Weight rowStarvationWeight{"rowStarvation", 0.13};
/// A byte that a reduction takes through SLM, on its way out and in.
constexpr Weight drainWeight{"drain", 0.2};
constexpr Weight rowStageWeight{"rowStage", 0.28};
/// As `latency`, for each step of a loop.
constexpr Weight stepWeight{"step", 10000};
constexpr Weight rowWorkWeight{"rowWork", 0.06};
/// A lane that lies past the end of its row, and is computed all the same.
constexpr Weight idleLaneWeight{"idleLane", 0.89};
/// The bytes that a work-item holds between phases at no cost. Any more count
/// as loads that take registers.
constexpr Weight freeHeldBytesWeight{"freeHeldBytes", 96};
/// As `round`, for a reduction, whose stores are few or come at the end.
constexpr Weight rowRoundWeight{"rowRound", 0.0052};

// The next four costs (round, register, starvation and vacancy) slow the whole
// kernel, so each is a fraction of its bytes.

/// Each of a work-item's items in the sweep. Long work-items take many
/// registers, and their stores wait behind one another.
constexpr Weight roundWeight{"round", 0.028};
/// How much less that matters if the body takes all instructions.
constexpr Weight pressedRoundWeight{"pressedRound", 1.3};
/// A work-item holds `freeBytes` of loads at no cost. Any more take registers
/// that other work-items need, at this cost for the square of the excess.
constexpr Weight registerWeight{"register", 3e-5};
constexpr Weight freeBytesWeight{"freeBytes", 48};
/// With a barrier between its loads and stores, a work-item must move
/// `busyBytes` to keep the memory busy. This is the cost if it moved none.
constexpr Weight starvationWeight{"starvation", 0.1};
constexpr Weight busyBytesWeight{"busyBytes", 64};
/// The part of a compute unit that whole work-groups cannot fill.
constexpr Weight vacancyWeight{"vacancy", 0.4};

/// The part of a trip to memory that other work-groups cannot hide.
constexpr Weight latencyWeight{"latency", 12000};
/// The waves of work-groups that a loop is charged for having `?` rows.
constexpr Weight fewRowsWeight{"fewRows", 2};
constexpr Weight barrierWeight{"barrier", 2000};
/// Dispatching a work-group, counted until every compute unit has one.
constexpr Weight dispatchWeight{"dispatch", 16};
/// Each access in the longest chain that one work-item waits for.
constexpr Weight serialWeight{"serial", 60};
// A realignment and the edge sweeps each count as this many serial accesses.
constexpr Weight realignmentWeight{"realignment", 25};
constexpr Weight edgeWeight{"edge", 10};

double toBytes(double elements, const Access &access) {
  return elements * static_cast<double>(access.elementBits) / 8;
}

/// `Scale` gives the value of a weight.
template <typename Scale>
class Pricer {
public:
  Pricer(const Tiling &tiling, const Target &target, Scale weigh)
      : weigh(std::move(weigh)), tiling(tiling), analysis(*tiling.analysis),
        space(analysis.space), target(target),
        sector(static_cast<double>(target.sectorBytes)) {
    for (int axis = 0; axis < space.getAxisCount(); ++axis) {
      double count = std::ceil(analysis.nominalExtents[axis] /
                               static_cast<double>(tiling.tile.sizes[axis]));
      (space.axes[axis].isReduced ? steps : groups) *= count;
      elements *= analysis.nominalExtents[axis];
      (space.axes[axis].isReduced ? hasDynamicSteps : hasDynamicGroups) |=
          !space.axes[axis].extent.isConstant();
    }
  }

  Cost estimate() {
    for (const Access &output : space.writes) {
      if (output.isPerRow)
        addRowOutput(output);
      else if (output.isValid != 0)
        addOutput(output);
    }
    for (size_t input = 0; input < space.reads.size(); ++input) {
      usefulBytes += analysis.reads[input].nominalBytes;
      cost.memory += analysis.reads[input].nominalBytes;
      if (tiling.reads[input].stage)
        addStagedInput(input);
      else if (!space.reads[input].isPerRow)
        addDirectInput(input);
    }
    cost.memory +=
        weigh(refetchWeight) *
        std::max(refetchedBytes - (2 * analysis.lead.nominalBytes), 0.0);
    if (tiling.rows)
      addRows(*tiling.rows);
    for (const WorkFacts &work : analysis.work)
      addWork(work);
    addWorkItems();
    if (tiling.rows)
      cost.instructions *= 1 + (weigh(pressureWeight) * getPressure());
    addIdleTime();
    for (double *part : {&cost.memory, &cost.raggedEnds, &cost.gathers,
                         &cost.instructions, &cost.idle})
      *part /= std::max(usefulBytes, 0.5);
    return cost;
  }

private:
  double getRounds(int64_t items) const {
    return static_cast<double>(ceilDiv(items, tiling.groupSize));
  }

  /// A reduction's box may leave work-items idle.
  double getSweepRounds() const {
    return tiling.rows ? static_cast<double>(tiling.rows->repeats)
                       : getRounds(tiling.sweep.getItems());
  }

  /// The extra cost of moving `bytes` of an operand in strips of `strip`
  /// elements.
  double getStripCost(const Access &access, double bytes, double strip,
                      int64_t alignment, double weight, double straddle) const {
    double stripBytes = toBytes(strip, access);
    double needed = std::min(static_cast<double>(target.cacheLineBytes),
                             std::exp2(std::ceil(std::log2(stripBytes))));
    double straddles = std::max(
        1 - (toBytes(static_cast<double>(alignment), access) / needed), 0.0);
    return bytes / stripBytes *
           (((weight + (straddle * straddles)) * sector) +
            std::max(sector - stripBytes, 0.0));
  }

  /// A work-item's items share their address arithmetic if they are whole rows
  /// apart.
  void addItems(int64_t items, int64_t itemsPerRow) {
    itemsPerWorkItem += getRounds(items);
    if (items > itemsPerRow &&
        tiling.groupSize % std::max<int64_t>(itemsPerRow, 1) != 0)
      cost.instructions +=
          groups * steps *
          (steps > 1 ? weigh(loopDetourWeight) : weigh(detourWeight)) *
          static_cast<double>(items);
  }

  void addIdleItems(int64_t items) {
    cost.instructions +=
        groups * steps * target.idleWorkItemWeight *
        static_cast<double>(roundUp(items, tiling.groupSize) - items);
  }

  void addRowOutput(const Access &output) {
    double bytes = toBytes(space.estimateElements(output), output);
    usefulBytes += bytes;
    cost.memory += std::max(bytes, groups * sector);
  }

  /// The cache lines that a sub-group's accesses touch beyond the fewest, if
  /// the box has only short strips of `access`.
  void addShortStrips(const RowShape &rows, const Access &access,
                      const Weight &weight) {
    auto line = static_cast<double>(target.cacheLineBytes);
    double strip = toBytes(static_cast<double>(rows.stripElements), access);
    double message = toBytes(
        static_cast<double>(tiling.sweep.width * target.subGroupSize), access);
    double perMessage = 1 / std::min(message, line);
    cost.gathers += toBytes(elements, access) *
                    ((weigh(weight) * std::max((1 / strip) - perMessage, 0.0)) +
                     (weigh(narrowWeight) * (perMessage - (1 / line))));
  }

  /// About how many instructions bring one row's partial results together.
  static double countCombining(const RowShape &rows) {
    auto shuffles = static_cast<double>(rows.shuffles.size());
    return (2 * shuffles) +
           (rows.getParts() == 1 ? 0 : 4 + (2 * rows.slotReads));
  }

  void addRows(const RowShape &rows) {
    const Reduction &reduction = *space.reduction;
    constexpr double rowArithmetic = 6;
    constexpr double barrier = 12;
    constexpr double edgeItem = 40;
    auto phases = static_cast<double>(reduction.phases.size());
    passes = rows.isHeld ? 1 : phases;
    double instructions = 0;
    for (const Phase &phase : reduction.phases) {
      if (phase.partialBytes.empty())
        continue;
      auto values = static_cast<double>(phase.partialBytes.size());
      instructions +=
          static_cast<double>(rows.getRowLanes()) *
              (rowArithmetic +
               (values * countCombining(rows) *
                (1 + (static_cast<double>(phase.combining) / values)) / 2)) +
          (rows.getSlots() > 0 ? barrier : 0);
    }
    if (rows.hasEdges)
      instructions += edgeItem * phases *
                      static_cast<double>(ceilDiv(2 * tiling.sweep.width - 2,
                                                  rows.getWorkItemsPerRow()));
    serialAccesses += instructions / 8;
    auto workItems = groups * static_cast<double>(tiling.groupSize);
    auto lanes = static_cast<double>(rows.repeats * tiling.sweep.width);
    cost.instructions +=
        (weigh(rowInstructionWeight) * instructions * workItems) +
        (weigh(idleLaneWeight) * ((workItems * steps * lanes) - elements));

    double rereadBytes = 0;
    for (size_t input = 0; input < space.reads.size(); ++input) {
      if (!analysis.isLarge[input])
        continue;
      double bytes = analysis.reads[input].nominalBytes;
      rereadBytes += bytes;
      if (tiling.reads[input].stage)
        cost.instructions += weigh(rowStageWeight) * passes * bytes;
      else
        addShortStrips(rows, space.reads[input], shortLoadWeight);
    }
    for (size_t number = 0; const Access &output : space.writes) {
      if (rows.drainBytes[number++] != 0) {
        cost.instructions += weigh(drainWeight) * toBytes(elements, output);
        continue;
      }
      if (output.isPerRow || !space.isLarge(output))
        continue;
      addShortStrips(rows, output, shortStoreWeight);
      addPartialStores(rows, output);
    }
    if (rows.isHeld && phases > 1)
      bytesPerWorkItem =
          std::max(bytesPerWorkItem,
                   (lanes * static_cast<double>(reduction.heldBytes)) -
                       weigh(freeHeldBytesWeight) + weigh(freeBytesWeight));

    double resident = countResidentGroups(rows);
    auto units = static_cast<double>(target.computeUnits);
    cost.memory += std::max(passes - 1, 0.0) * rereadBytes *
                   (weigh(rereadWeight) +
                    (weigh(missWeight) *
                     getMissShare(rereadBytes *
                                  std::min(resident * units / groups, 1.0))));
    for (const Phase &phase : reduction.phases)
      if (phase.mergesAtOnce)
        cost.instructions +=
            weigh(mergeWeight) * workItems * steps *
            static_cast<double>(rows.getRowLanes() * phase.combining);
    if (groups > units && rows.isHeld)
      cost.instructions += usefulBytes / resident *
                           (weigh(turnoverWeight) +
                            (weigh(pressedTurnoverWeight) * getPressure()));
  }

  /// How much of `bytes` has left the cache by the time that it is read again.
  double getMissShare(double bytes) const {
    return bytes / (bytes + (weigh(cacheShareWeight) *
                             static_cast<double>(target.cacheBytes)));
  }

  /// The share of a compute unit's instructions that the body takes, at the
  /// speed of a copy.
  double getPressure() const {
    constexpr double instructionsPerByte = 8;
    return std::min(static_cast<double>(space.pointInstructions) * elements /
                        (instructionsPerByte * std::max(usefulBytes, 1.0)),
                    1.5);
  }

  double countResidentGroups(const RowShape &rows) const {
    constexpr int64_t addressBytes = 80;
    int64_t items = target.residentWorkItems;
    int64_t bytes = addressBytes + countRegisterBytes(tiling) +
                    (countRowBytes(space) * rows.getRowLanes());
    if (target.freeRegisterBytes != 0 && bytes > target.freeRegisterBytes)
      items = items * target.freeRegisterBytes / bytes;
    constexpr int64_t mostGroups = 32;
    return static_cast<double>(
        std::clamp<int64_t>(items / tiling.groupSize, 1, mostGroups));
  }

  void addPartialStores(const RowShape &rows, const Access &output) {
    double strip = toBytes(static_cast<double>(rows.stripElements), output);
    if (strip < sector ||
        toBytes(static_cast<double>(tiling.sweep.alignment), output) < sector)
      cost.raggedEnds +=
          weigh(partialStoreWeight) * toBytes(elements, output) / strip;
  }

  void addOutput(const Access &output) {
    const SweepShape &sweep = tiling.sweep;
    double bytes =
        toBytes(&output == &space.getLead() || output.isKeyed
                    ? elements
                    : std::min(elements, space.estimateElements(output)),
                output);
    double row = 1;
    for (int axis : sweep.stripAxes)
      row *= analysis.nominalExtents[axis];
    double strip = row;
    if (sweep.isCut)
      strip /= std::ceil(
          analysis.nominalExtents[sweep.stripAxes.back()] /
          static_cast<double>(tiling.tile.sizes[sweep.stripAxes.back()]));
    usefulBytes += bytes;
    cost.memory +=
        bytes + getStripCost(output, bytes, strip,
                             std::max(sweep.alignment, sweep.granule),
                             weigh(writeStripWeight),
                             weigh(writeStraddleWeight));

    if (toBytes(static_cast<double>(sweep.alignment), output) >= sector)
      return;
    bool ownsSectors =
        toBytes(static_cast<double>(sweep.granule), output) >= sector;
    // Work-groups that loop drift apart in time, so the cache merges fewer of
    // their partial writes to a sector.
    double weight = weigh(raggedRowWeight) * (steps > 1 ? 2 : 1);
    cost.raggedEnds += elements / (ownsSectors ? row : strip) * weight * sector;
  }

  void addReadStrips(size_t input) {
    const AccessFacts &facts = analysis.reads[input];
    const Footprint &footprint = tiling.reads[input].footprint;
    cost.memory += getStripCost(
        *facts.access, facts.nominalBytes, footprint.meanStripElements,
        footprint.alignment, weigh(readStripWeight), weigh(straddleWeight));
  }

  void addStagedInput(size_t input) {
    const StageShape &stage = *tiling.reads[input].stage;
    double rounds = getRounds(stage.getItems());
    double chunks = groups * steps * static_cast<double>(stage.getItems());
    double loaded = chunks * static_cast<double>(stage.chunkBytes);
    addReadStrips(input);
    cost.memory += weigh(overlapWeight) *
                   std::max(loaded - analysis.reads[input].nominalBytes, 0.0);
    auto picks = static_cast<double>(
        ceilDiv(tiling.sweep.width, analysis.directReads[input].width));
    cost.instructions += groups * steps * weigh(slmElementWeight) * picks *
                         static_cast<double>(tiling.sweep.getItems());
    if (wraps())
      cost.instructions += weigh(wrapWeight) * elements;
    if (stage.maxSkippedBits != 0) {
      cost.instructions += chunks * 2 * weigh(detourWeight);
      serialAccesses += weigh(realignmentWeight);
    }
    addItems(stage.getItems(), stage.chunksPerRow);
    if (analysis.isLarge[input])
      addIdleItems(stage.getItems());
    bytesPerWorkItem += rounds * static_cast<double>(stage.chunkBytes);
    serialAccesses += rounds + (picks * getSweepRounds() / 2);
    hasBarrier = true;
  }

  /// How many of a work-item's items agree in `axes`.
  double countSharers(VariableSet axes) const {
    if (tiling.rows)
      return (axes & space.getReducedAxes()) == 0 ? getSweepRounds() * steps
                                                  : 1;
    std::optional<int64_t> period = findPeriod(tiling, axes);
    const SweepShape &sweep = tiling.sweep;
    if (period && sweep.rows > 1 &&
        tiling.groupSize % std::max<int64_t>(sweep.vectorsPerRow, 1) == 0)
      period = 1;
    return period && tiling.groupSize % *period == 0
               ? std::max(getSweepRounds(), 1.0)
               : 1;
  }

  /// Whether a vector may reach from one end of the innermost axis to the next.
  bool wraps() const {
    const SweepShape &sweep = tiling.sweep;
    return sweep.stripAxes.size() > 1 &&
           tiling.tile.sizes[sweep.stripAxes[0]] % sweep.width != 0;
  }

  void addWork(const WorkFacts &work) {
    int64_t lanes = std::min(work.lanes, tiling.sweep.width);
    if (wraps() && (work.axes & setOf(tiling.sweep.stripAxes[1])) != 0)
      lanes = 1;
    double sharers = static_cast<double>(lanes) * countSharers(work.axes);
    cost.instructions += weigh(tiling.rows ? rowWorkWeight : workWeight) *
                         work.instructions * elements / sharers;
  }

  void addLaneKeys(const Access &access) {
    const SweepShape &sweep = tiling.sweep;
    // Neighbouring points mostly take neighbouring elements.
    double stripBytes =
        toBytes(static_cast<double>(sweep.stripElements), access);
    double message =
        toBytes(static_cast<double>(sweep.width * target.subGroupSize), access);
    auto line = static_cast<double>(target.cacheLineBytes);
    cost.gathers += weigh(cacheLineWeight) * elements /
                    static_cast<double>(target.subGroupSize) *
                    std::max(message / std::min(stripBytes, line), 1.0);
    serialAccesses += static_cast<double>(sweep.width) * getSweepRounds();
  }

  /// Whether an item's code knows its place along `axis`, to within `grain`.
  bool isFixed(int axis, int64_t grain) const {
    return tiling.rows && tiling.tile.isWhole(axis) &&
           grain % tiling.rows->box[axis] == 0;
  }

  /// How many items take their lanes from the same chunks, or 0 if none does.
  double countChunkSharers(const DirectRead &read) const {
    const SweepShape &sweep = tiling.sweep;
    if (read.chunkLanes == 0 || sweep.width < read.chunkLanes ||
        sweep.alignment < read.chunkLanes || sweep.stripAxes.empty() ||
        tiling.tile.sizes[sweep.stripAxes[0]] % sweep.width != 0)
      return 0;
    double sharers = 1;
    for (int axis = 0; axis < space.getAxisCount(); ++axis) {
      if ((read.fixedAxes & setOf(axis)) == 0)
        continue;
      if (!isFixed(axis, 1))
        return 0;
      sharers *= static_cast<double>(tiling.tile.sizes[axis]);
    }
    return sharers;
  }

  /// Work-groups take one strip of all of the table's rows before the next.
  void addRegathers(const AccessFacts &table) {
    double share = 1;
    for (const Digit &digit : table.access->digits)
      if (int axis = digit.coordinate.asVariable(); axis >= 0)
        share *= std::min(static_cast<double>(tiling.tile.sizes[axis]) /
                              analysis.nominalExtents[axis],
                          1.0);
    cost.memory += weigh(missWeight) *
                   getMissShare(table.nominalBytes * share) *
                   table.nominalBytes * (analysis.regathers - 1);
  }

  void addDirectInput(size_t input) {
    const AccessFacts &facts = analysis.reads[input];
    const SweepShape &sweep = tiling.sweep;
    DirectRead read = analysis.directReads[input];
    if (const WholeTable *table = analysis.wholeTables[input].get()) {
      auto subGroup = static_cast<double>(target.subGroupSize);
      double lines =
          table->spanBytes / static_cast<double>(target.cacheLineBytes);
      cost.gathers += weigh(keyedLineWeight) * elements / subGroup *
                      std::clamp(lines - 1, 0.0, subGroup);
    }
    if (read.isKeyedByLane && !tiling.rows)
      return addLaneKeys(*facts.access);

    // Vectors that wrap around the innermost axis are read lane by lane.
    if (wraps() && !read.followsLead)
      read.width = 1;
    auto width = static_cast<double>(sweep.width);
    auto loads = static_cast<double>(ceilDiv(sweep.width, read.width));
    // The share of the items that make this load.
    double share = tiling.rows || analysis.isLarge[input]
                       ? 1
                       : 1 / countSharers(facts.access->variables());
    if (read.validAxis >= 0 && isFixed(read.validAxis, read.validGrain))
      share = 0.5;
    else if (read.validAxis >= 0)
      cost.instructions += weigh(undecidedWeight) * elements;
    if (double sharers = countChunkSharers(read); sharers > 0) {
      share /= sharers;
      loads = std::ceil(
          toBytes(width * std::max(read.laneStride, 1.0), *facts.access) /
          vectorBytes);
    }
    double lines = toBytes(width * read.laneStride, *facts.access) /
                   static_cast<double>(target.cacheLineBytes);
    double fewestLines = toBytes(width, *facts.access) /
                         static_cast<double>(target.cacheLineBytes);
    if (analysis.isLarge[input]) {
      addReadStrips(input);
      // A reduction's short strips are priced by its box.
      if (read.laneStride > 0 &&
          (!tiling.rows || analysis.transposedInput == &facts))
        lines = std::max(lines, width / facts.digits[0].nominalExtent);
      bytesPerWorkItem +=
          share * getSweepRounds() * toBytes(width, *facts.access);
    }
    if (analysis.regatheredInput == &facts)
      addRegathers(facts);
    if (analysis.isRefetched(input)) {
      const Footprint &footprint = tiling.reads[input].footprint;
      refetchedBytes +=
          groups * steps * footprint.rows *
          toBytes(static_cast<double>(footprint.stripElements), *facts.access);
    }
    lines =
        std::clamp(lines, 1 / static_cast<double>(target.subGroupSize), 1.0);
    cost.gathers += weigh(cacheLineWeight) * share * elements / width *
                    std::max((loads * lines) - fewestLines, 0.0);
    if (steps > 1 && !analysis.isLarge[input] && read.laneStride > 0)
      cost.instructions += weigh(reloadWeight) * loads * elements / width;
    if (facts.access->stageSavesWork && read.laneStride > 0)
      cost.instructions += weigh(repeatedWorkWeight) * elements;
    serialAccesses += share * loads * getSweepRounds();
  }

  void addWorkItems() {
    const SweepShape &sweep = tiling.sweep;
    double rounds = getSweepRounds();
    addItems(sweep.getItems(), tiling.rows ? 1 : sweep.vectorsPerRow);
    addIdleItems(sweep.getItems());
    if (const AccessFacts *input = analysis.transposedInput;
        input && analysis.isFlattened && !hasBarrier &&
        toBytes(input->digits[0].nominalExtent, *input->access) <
            static_cast<double>(target.cacheLineBytes))
      cost.gathers += weigh(flatGatherWeight) * input->nominalBytes;
    double perWorkItem =
        weigh(workItemWeight) +
        (itemsPerWorkItem * (weigh(itemWeight) +
                             (analysis.isFlattened ? weigh(detourWeight) : 0)));
    cost.instructions +=
        groups * steps * passes *
        (weigh(groupWeight) +
         (perWorkItem * static_cast<double>(tiling.groupSize)));

    double excess = std::max(bytesPerWorkItem - weigh(freeBytesWeight), 0.0);
    double vacancy =
        static_cast<double>(target.residentWorkItems % tiling.groupSize) /
        static_cast<double>(target.residentWorkItems);
    // A round of fewer than 4 lanes counts as a part of one.
    double fullRounds =
        rounds * static_cast<double>(std::min<int64_t>(sweep.width, 4)) / 4;
    fullRounds *=
        std::max(1 - (weigh(pressedRoundWeight) * getPressure()), 0.0);
    cost.instructions +=
        usefulBytes *
        ((weigh(tiling.rows ? rowRoundWeight : roundWeight) * fullRounds) +
         (weigh(tiling.rows ? rowRegisterWeight : registerWeight) * excess *
          excess) +
         (weigh(vacancyWeight) * vacancy));
    double moved =
        usefulBytes / (groups * steps * static_cast<double>(tiling.groupSize));
    if ((hasBarrier || tiling.rows) &&
        groups > static_cast<double>(target.computeUnits))
      cost.instructions +=
          usefulBytes *
          weigh(tiling.rows ? rowStarvationWeight : starvationWeight) *
          std::max(1 - (moved / weigh(busyBytesWeight)), 0.0);
    if (sweep.alignment < sweep.granule ||
        sweep.stripElements % sweep.width != 0)
      serialAccesses += weigh(edgeWeight);
  }

  void addIdleTime() {
    auto units = static_cast<double>(target.computeUnits);
    if (auto least = static_cast<double>(target.leastBytesPerUnit); least > 0)
      units = std::clamp(std::floor(usefulBytes / least), 1.0, units);
    double imbalance = std::ceil(groups / units) * units / groups;
    // In a loop, a barrier also keeps work-items from running ahead.
    double barrier =
        steps > 1 ? weigh(latencyWeight) / 2 : weigh(barrierWeight);
    double wait = weigh(steps > 1 ? stepWeight : latencyWeight) +
                  (hasBarrier ? barrier : 0) +
                  (weigh(serialWeight) * (serialAccesses + itemsPerWorkItem));
    // A work-group that starts late waits through all of its steps again.
    double waves =
        steps > 1
            ? std::ceil(groups / units / countResidentGroups(*tiling.rows))
            : 1;
    // A run-time number of rows may be small, and then nothing hides the steps.
    if (steps > 1 && hasDynamicGroups && !hasDynamicSteps)
      waves += weigh(fewRowsWeight);
    cost.idle = (cost.getTotal() * (imbalance - 1)) +
                (units * ((waves * steps * passes * wait) +
                          (weigh(dispatchWeight) * std::min(groups, units))));
  }

  Scale weigh;
  const Tiling &tiling;
  const Analysis &analysis;
  const Space &space;
  const Target &target;
  double sector;

  double groups = 1;
  double steps = 1;
  double passes = 1;
  double elements = 1;
  double usefulBytes = 0;
  double refetchedBytes = 0;
  double itemsPerWorkItem = 0;
  double bytesPerWorkItem = 0;
  double serialAccesses = 0;
  bool hasBarrier = false;
  bool hasDynamicGroups = false;
  bool hasDynamicSteps = false;
  Cost cost;
};

} // namespace

Cost estimateCost(const Tiling &tiling, const Target &target) {
  return Pricer(tiling, target, std::mem_fn(&Weight::value)).estimate();
}

std::map<std::string_view, double> splitCostByWeight(const Tiling &tiling,
                                                     const Target &target) {
  constexpr double nudge = 1e-3;
  std::map<std::string_view, double> parts;
  auto getTotal = [&](std::string_view nudged) {
    auto weigh = [&](const Weight &weight) {
      parts.try_emplace(weight.name);
      return weight.value * (weight.name == nudged ? 1 + nudge : 1);
    };
    return Pricer(tiling, target, weigh).estimate().getTotal();
  };
  double total = getTotal("");
  for (auto &[name, part] : parts)
    part = (getTotal(name) - total) / nudge;
  return parts;
}

} // namespace gpuprim
