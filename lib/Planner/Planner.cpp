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

std::optional<Plan> planVariant(const Variant &variant, const Target &target,
                                size_t candidate) {
  auto analyses = listFlattenings(variant.space);
  std::optional<Choice> choice = chooseTiling(analyses, target, candidate);
  if (!choice)
    return std::nullopt;
  Plan plan = schedule(*choice, target);
  plan.guard = variant.guard;
  return plan;
}

/// Most special first.
std::vector<Variant> listVariants(const Space &space, const Plan &general) {
  bool isDynamic = !std::ranges::all_of(
      space.axes, [](const Axis &axis) { return axis.extent.isConstant(); });
  std::vector<Variant> variants;
  if (isDynamic && !general.stages.empty()) {
    variants = assumeShortAxes(space);
    variants.insert(variants.begin(), assumeSmall(space));
  }
  variants.push_back(assumeAligned(space));
  std::erase_if(variants, [](const Variant &variant) {
    return variant.guard.isConstant();
  });
  return variants;
}

} // namespace

Result<std::vector<Plan>> makePlans(const Problem &problem,
                                    const Target &target, size_t candidate) {
  Result<Space> space = makeSpace(problem);
  GPUPRIM_TRY(space);
  std::optional<Plan> general = planVariant({*space}, target, candidate);
  if (!general)
    return makeError("each row of a 4-bit result must start on a byte at every "
                     "run-time size; make its strides even");
  general->hasLargeBuffers = hasLargeBuffers(*space);

  std::vector<Plan> plans;
  for (const Variant &variant : listVariants(*space, *general))
    if (std::optional<Plan> plan = planVariant(variant, target, candidate))
      plans.push_back(std::move(*plan));

  IndexExpr fits = fitsIn32Bits(*space);
  if (!fits.isConstant())
    plans.push_back(*general);
  for (Plan &plan : plans) {
    plan.isNarrow = !fits.isConstant();
    plan.guard *= plan.isNarrow ? fits : 1;
    plan.hasLargeBuffers = !plan.isNarrow && general->hasLargeBuffers;
  }
  plans.push_back(std::move(*general));
  return plans;
}

} // namespace gpuprim
