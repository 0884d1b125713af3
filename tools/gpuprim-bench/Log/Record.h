// Finds the executions of primitives in what ONEDNN_VERBOSE=1 printed.
#pragma once

#include "gpuprim/Support/Result.h"

#include <compare>
#include <functional>
#include <string_view>

namespace gpuprim::bench {

/// The fields of a line that say what ran. They point into the log.
struct LogRecord {
  std::string_view engine;
  std::string_view primitive;
  std::string_view propagation;
  std::string_view tensors;
  std::string_view attributes;
  std::string_view auxiliary;
  std::string_view shapes;

  auto operator<=>(const LogRecord &) const = default;
};

struct LogLine {
  size_t number = 0;
  /// As much as the line holds.
  LogRecord record;
  /// An error if the line is cut short.
  Result<double> milliseconds = 0.0;
};

/// Passes over everything else: other output, and oneDNN's other messages.
void forEachExecution(std::string_view log,
                      const std::function<void(const LogLine &)> &visit);

} // namespace gpuprim::bench
