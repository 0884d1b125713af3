// The table of targets.
#include "gpuprim/Planner/Target.h"

#include <array>

namespace gpuprim {

namespace {

constexpr Target describeIntel(std::string_view name, int64_t computeUnits,
                               int64_t residentItems, int64_t maxBuffers,
                               bool hasF64) {
  return {.name = name,
          .format = KernelFormat::SPIRV,
          .subGroupSize = 16,
          .groupSize = 256,
          .slmBytes = 32768,
          .slmBanks = 16,
          .sectorBytes = 64,
          .cacheLineBytes = 64,
          .vectorAlignment = 4,
          .computeUnits = computeUnits,
          .residentItems = residentItems,
          .maxBuffers = maxBuffers,
          .hasF64 = hasF64};
}

constexpr std::array targets = {
    describeIntel("gen9", 3, 896, 96, true),
    describeIntel("xe-lp", 6, 1792, 192, false),
    describeIntel("xe-lpg", 8, 2048, 192, true),
    describeIntel("xe-hpg", 32, 2048, 192, false),
    describeIntel("xe-hpc", 64, 1024, 192, true),
    describeIntel("xe2", 20, 1024, 192, true),
    Target{.name = "sm_90",
           .format = KernelFormat::PTX,
           .subGroupSize = 32,
           .groupSize = 512,
           .slmBytes = 49152,
           .slmBanks = 32,
           .sectorBytes = 32,
           .cacheLineBytes = 128,
           .vectorAlignment = 16,
           .computeUnits = 132,
           .residentItems = 2048,
           .maxBuffers = 384,
           .hasF64 = true},
};

} // namespace

std::span<const Target> getTargets() { return targets; }

Result<Target> findTarget(std::string_view name) {
  std::string known;
  for (const Target &target : targets) {
    if (target.name == name)
      return target;
    known.append(known.empty() ? "" : ", ").append(target.name);
  }
  return makeError("unknown target '", name, "'; the targets are ", known);
}

} // namespace gpuprim
