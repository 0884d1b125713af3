// Plans each variant of a problem.
#include "gpuprim/Planner/Planner.h"

#include "Flatten.h"
#include "Schedule.h"
#include "Variants.h"

#include <algorithm>

namespace gpuprim {

namespace {

bool hasLargeBuffers(const Space &space) {
  auto isLarge = [](const Access &access) {
    return access.bufferBytes.range().high >= int64_t{1} << 32;
  };
  return std::ranges::any_of(space.outputs, isLarge) ||
         std::ranges::any_of(space.inputs, isLarge) ||
         std::ranges::any_of(space.trailers, [](const auto &trailer) {
           return trailer.byteOffset.range().high >= int64_t{1} << 32;
         });
}

} // namespace

Result<std::vector<Plan>> makePlans(const Problem &problem,
                                    const Target &target, size_t candidate) {
  Result<Space> space = makeSpace(problem);
  GPUPRIM_TRY(space);
  IndexExpr fits = fitsIn32Bits(*space);

  std::vector<Plan> plans;
  for (const Variant &variant : listVariants(*space, target)) {
    auto analyses = listFlattenings(variant.space);
    std::optional<Choice> choice = chooseTiling(analyses, target, candidate);
    if (!choice)
      return makeError("each row of a 4-bit result must start on a byte at "
                       "every run-time size; make its strides even");
    Plan &plan = plans.emplace_back(schedule(*choice, target));
    plan.isNarrow = !fits.isConstant();
    plan.guard = plan.isNarrow ? variant.guard * fits : variant.guard;
    plan.hasLargeBuffers = !plan.isNarrow && hasLargeBuffers(*space);
  }
  if (plans.back().isNarrow) {
    Plan &wide = plans.emplace_back(Plan(plans.back()));
    wide.guard = 1;
    wide.isNarrow = false;
    wide.hasLargeBuffers = true;
  }
  return plans;
}

} // namespace gpuprim
