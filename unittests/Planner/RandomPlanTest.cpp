// Simulates the plans of random problems, on every target. GPUPRIM_DRAWS asks
// for more of them, and GPUPRIM_SEED for others.
#include "Draw.h"
#include "Expectation.h"
#include "Simulator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

using namespace gpuprim;
using test::Draw;

namespace {

/// Half of the draws are for NVIDIA's GPU, and half for `intel`.
void checkDraw(Draw &draw, int seed, std::string_view intel) {
  Problem problem = test::nameEachPoint(draw.problem);
  Target target = *findTarget(draw.below(2) == 0 ? "sm_90" : intel);
  // One compute unit makes a small problem get the plan of a large one.
  if (draw.below(4) != 0)
    target.computeUnits = 1;
  SCOPED_TRACE(testing::Message()
               << "seed " << seed << " on " << target.name << draw.describe());
  PlannerOptions options{static_cast<size_t>(draw.below(3) * draw.below(20))};
  auto plans = makePlans(problem, target, options);
  ASSERT_TRUE(plans) << plans.error().message;
  constexpr std::array assumptions = {Assumption::Aligned, Assumption::None,
                                      Assumption::Narrow, Assumption::Small};
  Share share{1, target.subGroupSize * (1 + draw.below(8)),
              assumptions[seed % assumptions.size()]};
  if (draw.below(4) == 0) {
    if (auto shared = makeSharedPlan(problem, target, share)) {
      EXPECT_EQ(shared->groupSize, share.groupSize);
      *plans = {*shared, plans->back()};
    }
  }
  EXPECT_EQ(plans->back().guard, 1);
  std::erase_if(*plans, [&](const Plan &plan) {
    return test::Values{draw.symbols}.get(plan.guard) == 0;
  });
  // Any variant whose guard holds must be right, not only the first.
  const Plan &plan = (*plans)[draw.below(std::ssize(*plans))];
  EXPECT_LE(plan.slmBytes, target.slmBytes);
  EXPECT_LE(plan.groupSize, std::max(target.groupSize, share.groupSize));
  EXPECT_EQ(plan.groupSize % target.subGroupSize, 0);
  Status status = test::simulate(problem, plan, draw.symbols);
  EXPECT_TRUE(status) << status.error().message;
}

int getSetting(const char *name, int fallback) {
  const char *wanted = std::getenv(name);
  return wanted ? std::stoi(wanted) : fallback;
}

/// Checks one in `divisor` of the draws that are asked for.
void checkDraws(int divisor, Draw::Sizes sizes,
                std::initializer_list<void (Draw::*)()> extensions = {}) {
  std::vector<std::string_view> intel;
  for (const Target &target : getTargets())
    if (target.format == KernelFormat::SPIRV)
      intel.push_back(target.name);
  int first = getSetting("GPUPRIM_SEED", 0);
  int count = ((getSetting("GPUPRIM_DRAWS", 400) - 1) / divisor) + 1;
  for (int seed = first; seed < first + count; ++seed) {
    Draw draw(seed, sizes);
    for (auto extend : extensions)
      (draw.*extend)();
    draw.describeBody();
    checkDraw(draw, seed, intel[seed % intel.size()]);
  }
}

using enum Draw::Sizes;

TEST(RandomPlan, MovesEveryElementOnce) { checkDraws(1, Plain); }

TEST(RandomPlan, TakesTangledSizesAndDims) { checkDraws(2, Tangled); }

TEST(RandomPlan, FillsEveryOutput) {
  checkDraws(4, Plain, {&Draw::addOutputs});
}

TEST(RandomPlan, FollowsKeys) { checkDraws(2, Plain, {&Draw::addKeys}); }

TEST(RandomPlan, CombinesEveryPointOnce) {
  checkDraws(2, Long, {&Draw::addReduction});
}

TEST(RandomPlan, ReducesTangledSizesAndDims) {
  checkDraws(4, Tangled, {&Draw::addReduction});
}

TEST(RandomPlan, ReducesAndFollowsKeys) {
  checkDraws(4, Long, {&Draw::addReduction, &Draw::addKeys});
}

TEST(RandomPlan, StoresTheResultsOfEmptyRows) {
  checkDraws(8, Long, {&Draw::addEmptyRows});
}

TEST(RandomPlan, FillsTrailersAndTheirPadding) {
  checkDraws(4, Plain, {&Draw::addTrailer});
}

TEST(RandomPlan, GathersIntoOddRowsOfNibbles) {
  Draw draw(20027, Plain);
  draw.addKeys();
  draw.describeBody();
  checkDraw(draw, 20027, "gen9");
}

TEST(RandomPlan, GuardsAShiftedInputWithLittleSlm) {
  Draw draw(616, Plain);
  checkDraw(draw, 616, "xe-hpc");
}

} // namespace
