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

/// What a problem gets of a kernel that it shares with others.
struct Share {
  int64_t computeUnits = 1;
  /// 0 leaves the choice to this problem.
  int64_t groupSize = 0;

  bool operator==(const Share &) const = default;
};

/// Returns the one plan that suits most sizes. Where its guard fails, the
/// problem needs a launch of its own.
Result<Plan> makeSharedPlan(const Problem &problem, const Target &target,
                            Share share, size_t candidate = 0);

/// About how many bytes a problem reads and writes, counting each run-time size
/// as a modest one.
double estimateBytes(const Problem &problem);

} // namespace gpuprim
