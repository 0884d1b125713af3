// The table of a log's problems, by their total time in the log.
#pragma once

#include "Log/Log.h"
#include "Run/Outcome.h"

#include <map>

namespace gpuprim::bench {

class Ranking {
public:
  explicit Ranking(const Log &log);

  /// Ignores a problem that is not the log's.
  void record(const Problem &problem, const Outcome &outcome);

  /// `isTiming` adds the time that the same calls take with gpuprim.
  void print(bool isTiming) const;

private:
  void printRow(const LogEntry &entry, bool isTiming) const;

  const Log &log;
  /// By the problem's arguments.
  std::map<std::string, Outcome> outcomes;
};

} // namespace gpuprim::bench
