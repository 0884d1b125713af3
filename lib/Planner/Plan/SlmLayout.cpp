// Chooses an SLM layout by counting the bank conflicts of sample accesses.
#include "SlmLayout.h"

#include <algorithm>
#include <bit>
#include <map>

namespace gpuprim {

namespace {

/// The row, and the byte in it, that each work-item addresses in one message.
using Sample = std::vector<std::pair<int64_t, int64_t>>;

/// Samples of one kind of access, and how many of them a tile makes.
class AccessSamples {
public:
  AccessSamples(const Space &space, const SlmAccesses &accesses,
                const Target &target)
      : accesses(accesses), banks(target.slmBanks) {
    findWidestAccess();
    int64_t subGroups = ceilDiv(accesses.items, target.subGroupSize);
    int64_t count = std::min<int64_t>(subGroups, 8);
    for (int64_t number = 0; number < count; ++number) {
      int64_t first = number * subGroups / count * target.subGroupSize;
      int64_t end = std::min(first + target.subGroupSize, accesses.items);
      Sample &sample = samples.emplace_back();
      for (int64_t item = first; item < end; ++item) {
        auto getLeaf = [&](const Atom &leaf) -> int64_t {
          if (leaf.kind == Atom::Kind::Symbol)
            return space.estimateSymbol(leaf.id);
          if (leaf.id == ItemVariable)
            return item;
          return std::min(number, leaf.range.high);
        };
        sample.emplace_back(evaluate(accesses.row, getLeaf),
                            evaluate(accesses.byteInRow, getLeaf));
      }
    }
    weight = static_cast<double>(subGroups) /
             static_cast<double>(std::max<int64_t>(count, 1));
  }

  struct Load {
    double messages;
    double cycles;
  };

  /// What a tile's accesses take.
  Load measure(const SlmLayout &layout) {
    int64_t bytes = std::min(
        {widestBytes, getAlignment(layout.pitch), getAlignment(layout.skew),
         layout.skew && !layout.countsRows ? getAlignment(layout.period)
                                           : widestBytes});
    double cycles = 0;
    for (const Sample &sample : samples)
      cycles += countCycles(sample, layout, bytes);
    int64_t perItem = std::min(
        accesses.lanes, ceilDiv(accesses.lanes * accesses.laneBits, bytes * 8));
    double scale = weight * static_cast<double>(perItem);
    return {static_cast<double>(samples.size()) * scale, cycles * scale};
  }

  /// How far along its row the second lane lies from the first.
  int64_t getLaneBytes() const {
    IndexExpr step = substitute(accesses.byteInRow, LaneVariable, 1) -
                     substitute(accesses.byteInRow, LaneVariable, 0);
    return evaluate(step, [](const Atom &leaf) { return leaf.range.low; });
  }

private:
  void findWidestAccess() {
    widestBytes = ceilDiv(accesses.laneBits, 8);
    for (int64_t lanes = 2; lanes <= accesses.lanes; lanes *= 2) {
      int64_t bytes = lanes * accesses.laneBits / 8;
      IndexExpr inner = makeCounter(LaneVariable, lanes);
      IndexExpr lane =
          makeCounter(RoundVariable, accesses.lanes / lanes) * lanes + inner;
      IndexExpr start = substitute(accesses.byteInRow, LaneVariable, lane) -
                        floorDiv(inner * accesses.laneBits, 8);
      if (bytes > vectorBytes || start.dependsOn(LaneVariable) ||
          substitute(accesses.row, LaneVariable, lane)
              .dependsOn(LaneVariable) ||
          knownAlignment(start, bytes) < bytes)
        return;
      widestBytes = bytes;
    }
  }

  /// Each cycle serves one word of each bank. A message that is wider than all
  /// banks together is served in parts.
  int countCycles(const Sample &sample, const SlmLayout &layout,
                  int64_t bytes) {
    int64_t unit = std::max(bytes, bankBytes);
    auto perCycle = static_cast<size_t>(banks * bankBytes / unit);
    int shift = std::countr_zero(static_cast<uint64_t>(unit));
    int cycles = 0;
    for (size_t first = 0; first < sample.size(); first += perCycle) {
      units.clear();
      hits.assign(perCycle, 0);
      for (size_t next = first;
           next < std::min(first + perCycle, sample.size()); ++next) {
        int64_t number =
            layout.getByteOffset(sample[next].first, sample[next].second) >>
            shift;
        int &count = hits[static_cast<size_t>(number) & (perCycle - 1)];
        if (count == 0 || std::ranges::find(units, number) == units.end())
          ++count;
        units.push_back(number);
      }
      cycles += std::ranges::max(hits);
    }
    return cycles;
  }

  const SlmAccesses &accesses;
  int64_t banks;
  int64_t widestBytes = 1;
  std::vector<Sample> samples;
  double weight = 0;
  /// Scratch space.
  std::vector<int64_t> units;
  std::vector<int> hits;
};

// In cycles of SLM: what a message costs besides its own, and what a skew adds
// to the address of each lane.
constexpr double messageCycles = 0.25;
constexpr double sharedSkewCycles = 0.1;
constexpr double selectionCycles = 0.5;
constexpr double shiftCycles = 1.6;
constexpr double divisionCycles = 3.5;
/// What a cycle costs more once SLM holds the kernel up.
constexpr double excessCycles = 3;

/// What a lane pays for a skew after every `period` values of `position`.
double priceSkew(const IndexExpr &position, int64_t period) {
  IndexExpr gaps = floorDiv(position, period);
  if (!gaps.dependsOn(LaneVariable))
    return sharedSkewCycles;
  IndexExpr step = substitute(position, LaneVariable, 1) -
                   substitute(position, LaneVariable, 0);
  if (step.isConstant())
    return selectionCycles;
  return std::has_single_bit(static_cast<uint64_t>(period)) ? shiftCycles
                                                            : divisionCycles;
}

} // namespace

std::pair<SlmLayout, double>
chooseSlmLayout(const Space &space, const StageShape &stage,
                const SlmAccesses &writes, const SlmAccesses &reads,
                int64_t maxBytes, double freeCycles, const Target &target) {
  AccessSamples stores(space, writes, target);
  AccessSamples loads(space, reads, target);
  std::pair<SlmLayout, double> best{{.pitch = stage.getRowBytes()}, 0};
  double lowest = std::numeric_limits<double>::infinity();
  auto consider = [&](const SlmLayout &layout, double addressCycles) {
    int64_t bytes = layout.getByteOffset<int64_t>(stage.rows, 0);
    if (bytes > maxBytes)
      return;
    double growth = static_cast<double>(bytes) /
                    static_cast<double>(stage.rows * stage.getRowBytes());
    double scale = 1 + (growth / 2);
    AccessSamples::Load loaded = loads.measure(layout);
    double cost =
        loaded.cycles + (loaded.messages * (messageCycles + addressCycles));
    if (cost * scale >= lowest)
      return;
    AccessSamples::Load stored = stores.measure(layout);
    double cycles = loaded.cycles + stored.cycles;
    cost += stored.cycles + (stored.messages * messageCycles) +
            (excessCycles * std::max(cycles - freeCycles, 0.0));
    if (cost * scale >= lowest)
      return;
    lowest = cost * scale;
    best = {layout, cycles};
  };

  // Neighbouring work-items are a vector's worth of lanes apart, be that down
  // the rows or along one.
  int64_t word = std::max(bankBytes, reads.laneBits / 8);
  double rowCycles = priceSkew(reads.row, reads.lanes);
  int64_t allBanksBytes = target.slmBanks * bankBytes;
  std::map<int64_t, double> periods;
  for (int64_t period = allBanksBytes; period <= 16 * allBanksBytes;
       period *= 2)
    periods[period] = shiftCycles;
  if (int64_t period = loads.getLaneBytes() * reads.lanes;
      period > vectorBytes && period % word == 0)
    periods.emplace(period, stage.rows == 1 ? priceSkew(reads.byteInRow, period)
                                            : divisionCycles);

  for (int64_t words = 0; words <= (stage.rows == 1 ? 0 : 8); ++words) {
    int64_t pitch = stage.getRowBytes() + (words * word);
    consider({.pitch = pitch}, 0);
    for (int64_t skew = word; skew <= 2 * vectorBytes; skew *= 2) {
      if (stage.rows > reads.lanes && pitch * reads.lanes % word == 0)
        consider({pitch, reads.lanes, skew, /*countsRows=*/true}, rowCycles);
      for (auto [period, addressCycles] : periods)
        consider({pitch, period, skew}, addressCycles);
    }
  }
  return best;
}

} // namespace gpuprim
