// Prices each tile with each set of stages, and keeps the cheapest.
#include "Search.h"

#include "Tiles.h"

#include <algorithm>

namespace gpuprim {

namespace {

/// The sets of inputs to try staging: none; the large ones that the sweep
/// cannot read in whole vectors; and those with the large ones whose innermost
/// digit is shorter than a cache line. Each set is tried with and without the
/// small inputs that are awkward to read, and the tables that lanes pick from.
std::set<std::vector<bool>> listStagings(const Analysis &analysis,
                                         const Target &target) {
  enum Reason : uint8_t {
    Scattered = 1,
    Broken = 2,
    Awkward = 4,
    Gathered = 8
  };
  std::vector<int> reasons(analysis.reads.size());
  for (size_t input = 0; input < reasons.size(); ++input) {
    const AccessFacts &facts = analysis.reads[input];
    const DirectRead &read = analysis.directReads[input];
    if (!analysis.space.mayStage || facts.access->isPerRow)
      continue;
    if (facts.access->isKeyed) {
      bool isTransposed = analysis.isLarge[input] && read.laneStride > 1 &&
                          facts.hasUnitStride && !analysis.space.reduction;
      reasons[input] =
          isTransposed || analysis.wholeTables[input] ? Gathered : 0;
      continue;
    }
    if (read.laneStride == 0)
      continue;
    int64_t bits = facts.access->elementBits;
    bool isScattered =
        read.width * std::max<int64_t>(bits, 8) < vectorBytes * 8;
    if (!analysis.isLarge[input])
      reasons[input] =
          isScattered || facts.access->stageSavesWork ? Awkward : 0;
    else if (isScattered)
      reasons[input] = Scattered;
    else if (facts.digits[0].maxExtent < target.cacheLineBytes * 8 / bits &&
             (analysis.space.reduction ||
              facts.access->getOffset() != analysis.lead.access->getOffset()))
      reasons[input] = Broken;
  }
  std::set<std::vector<bool>> stagings;
  for (int large : {0, int{Scattered}, Scattered | Broken}) {
    for (int small : {0, int{Awkward}, int{Gathered}, Awkward | Gathered}) {
      std::vector<bool> isStaged;
      isStaged.reserve(reasons.size());
      for (int reason : reasons)
        isStaged.push_back((reason & (large | small)) != 0);
      stagings.insert(std::move(isStaged));
    }
  }
  return stagings;
}

/// Keeps the `count` cheapest choices.
class Ranking {
public:
  explicit Ranking(size_t count) : count(count) {}

  void add(std::optional<Tiling> tiling, const Target &target) {
    if (!tiling)
      return;
    Cost cost = estimateCost(*tiling, target);
    if (cheapest.size() < count || cost.getTotal() < getTotal(cheapest.back()))
      add({{std::move(*tiling)}, cost});
  }

  void add(Choice choice) {
    cheapest.insert(
        std::ranges::upper_bound(cheapest, getTotal(choice), {}, getTotal),
        std::move(choice));
    if (cheapest.size() > count)
      cheapest.pop_back();
  }

  std::vector<Choice> take() { return std::move(cheapest); }

private:
  static double getTotal(const Choice &choice) {
    return choice.cost.getTotal();
  }

  size_t count;
  std::vector<Choice> cheapest;
};

/// The best stages of each pass for one tile, with their mean cost.
std::optional<Choice>
stagePasses(std::span<const std::unique_ptr<Analysis>> passes, const Box &sizes,
            const Target &target) {
  Choice all;
  for (const std::unique_ptr<Analysis> &pass : passes) {
    Ranking ranking(1);
    for (const std::vector<bool> &isStaged : listStagings(*pass, target))
      ranking.add(makeTiling(*pass, sizes, isStaged, target), target);
    std::vector<Choice> best = ranking.take();
    if (best.empty())
      return std::nullopt;
    all.tilings.push_back(std::move(best.front().tilings.front()));
    for (double Cost::*part : {&Cost::memory, &Cost::raggedEnds, &Cost::gathers,
                               &Cost::instructions, &Cost::idle})
      all.cost.*part +=
          best.front().cost.*part / static_cast<double>(passes.size());
  }
  return all;
}

} // namespace

std::vector<Choice>
listCheapestCommonTiles(std::span<const std::unique_ptr<Analysis>> passes,
                        const Target &target, size_t count) {
  Ranking ranking(count);
  for (const Box &sizes :
       listTiles(*passes.front(), target, passes.subspan(1))) {
    std::optional<Choice> apart = stagePasses(passes, sizes, target);
    if (!apart)
      continue;
    Target fixed = target;
    fixed.groupSize =
        std::ranges::max(apart->tilings, {}, &Tiling::groupSize).groupSize;
    fixed.isGroupSizeFixed = true;
    if (std::optional<Choice> together = stagePasses(passes, sizes, fixed))
      ranking.add(std::move(*together));
  }
  return ranking.take();
}

std::vector<Choice>
listCheapestTilings(std::span<const std::unique_ptr<Analysis>> analyses,
                    const Target &target, size_t count) {
  Ranking ranking(count);
  for (const std::unique_ptr<Analysis> &analysis : analyses) {
    std::set<std::vector<bool>> stagings = listStagings(*analysis, target);
    if (analysis->space.reduction) {
      for (const auto &[sizes, box] : listRowTiles(*analysis, target))
        for (const std::vector<bool> &isStaged : stagings)
          ranking.add(makeRowTiling(*analysis, sizes, box, isStaged, target),
                      target);
      continue;
    }
    std::set<Box> tiles = listTiles(*analysis, target);
    for (const std::vector<bool> &isStaged : stagings)
      for (const Box &sizes : tiles)
        ranking.add(makeTiling(*analysis, sizes, isStaged, target), target);
  }
  return ranking.take();
}

} // namespace gpuprim
