// The planner: from a problem and a target to plans, by a cost model.
#pragma once

#include "gpuprim/Planner/Plan.h"
#include "gpuprim/Planner/Problem.h"
#include "gpuprim/Planner/Target.h"

namespace gpuprim {

/// Returns one plan for a static problem. A dynamic one gets a few, of which a
/// launch takes the first whose guard holds. The last guard always holds.
///
/// `candidate` above 0 picks the cost model's later choices, to judge it by.
Result<std::vector<Plan>> makePlans(const Problem &problem,
                                    const Target &target, size_t candidate = 0);

} // namespace gpuprim
