// Runs tasks in child processes, so that a kernel which crashes fails one
// problem and not the whole list.
#pragma once

#include "Run/Outcome.h"
#include "gpuprim/Support/Result.h"

#include <functional>
#include <vector>

namespace gpuprim::bench {

/// Runs a task, given its number.
using TaskRunner = std::function<Outcome(size_t)>;

/// Each of up to `jobs` children calls `makeRunner` once. One child runs a
/// whole batch, in order. `report` is called in this process, which must not
/// have started a thread. The error is that of an aborted task or of the
/// system.
Status runInWorkers(const std::vector<std::vector<size_t>> &batches, int jobs,
                    const std::function<TaskRunner()> &makeRunner,
                    const std::function<void(size_t, const Outcome &)> &report);

} // namespace gpuprim::bench
