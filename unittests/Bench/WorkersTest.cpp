// A task that crashes fails alone, and one that aborts stops the run.

#include "Run/Workers.h"
#include "TestCases.h"

#include <gtest/gtest.h>

#include <csignal>
#include <map>

namespace gpuprim::bench {
namespace {

TEST(Workers, ACrashFailsOnlyItsTask) {
  auto runTask = [](size_t task) {
    if (task == 1)
      std::raise(SIGKILL);
    if (task == 3)
      throw std::bad_alloc();
    return Outcome{Verdict::Passed, std::to_string(task)};
  };
  std::map<size_t, std::string> reasons;
  Status status = runInWorkers(
      {{0, 1, 2}, {3}, {4}}, 2, [&] { return runTask; },
      [&](size_t task, const Outcome &outcome) {
        EXPECT_EQ(outcome.verdict == Verdict::Failed, task % 2 == 1);
        reasons[task] = outcome.reason;
      });
  EXPECT_EQ(getError(status), "");
  EXPECT_EQ(reasons, (decltype(reasons){{0, "0"},
                                        {1, "crashed: Killed"},
                                        {2, "2"},
                                        {3, "out of memory"},
                                        {4, "4"}}));
}

TEST(Workers, AnAbortedTaskEndsTheRun) {
  auto runTask = [](size_t) { return Outcome{Verdict::Aborted, "no device"}; };
  Status status = runInWorkers(
      {{0}, {1}, {2}}, 2, [&] { return runTask; },
      [](size_t, const Outcome &) { ADD_FAILURE(); });
  EXPECT_EQ(getError(status), "no device");
}

} // namespace
} // namespace gpuprim::bench
