// What became of one problem.
#pragma once

#include <cstdint>
#include <string>

namespace gpuprim::bench {

enum class Verdict : uint8_t {
  Passed,
  Skipped,
  Failed,
  /// No problem can run, so the whole run stops.
  Aborted,
};

/// In seconds. Each is 0 if it was not measured.
struct Timings {
  double compile = 0;
  /// With the plan that the planner chose.
  double run = 0;
  double copy = 0;
  /// With the fastest of --candidates.
  double best = 0;
  int64_t bestCandidate = 0;
};

struct Outcome {
  Verdict verdict = Verdict::Passed;
  std::string reason;
  Timings timings;
};

} // namespace gpuprim::bench
