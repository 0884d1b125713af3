// Runs a plan's addresses on the host, to check them without building a kernel.
#pragma once

#include "gpuprim/Planner/Planner.h"

namespace gpuprim::test {

/// Takes the first plan whose guard holds for `symbols`. Succeeds if it writes
/// each element of the output once, from the right element of each input, and
/// touches nothing outside a buffer.
Status simulate(const Problem &problem, std::span<const Plan> plans,
                std::span<const int64_t> symbols = {});

} // namespace gpuprim::test
