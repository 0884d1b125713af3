// The distinct problems of an ONEDNN_VERBOSE=1 log, and the time that each
// took.
#pragma once

#include "Problem/Problem.h"

#include <set>

namespace gpuprim::bench {

struct LogEntry {
  /// The first of its lines.
  size_t line;
  /// A valid problem, named `lineN*CALLS`, or why the lines have none.
  Result<Problem> problem;
  /// What the problem assumes where the log is silent.
  std::set<std::string> notes;
  int64_t calls = 0;
  double milliseconds = 0;

  /// The notes, or the cause of not replaying, as a reader should see them.
  std::vector<std::string> getRemarks() const;
};

struct Log {
  /// The most costly first.
  std::vector<LogEntry> entries;
  /// Of every primitive, also of those kinds that are not replayed.
  double milliseconds = 0;
};

/// A damaged line is an entry without a problem.
Log parseLog(std::string_view text);

} // namespace gpuprim::bench
