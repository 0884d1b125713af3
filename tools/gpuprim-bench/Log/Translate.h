// Turns what a line of a log says into a problem.
#pragma once

#include "Log/Record.h"
#include "Problem/Problem.h"

#include <set>

namespace gpuprim::bench {

/// Whether `primitive` is a reorder, binary, sum or shuffle.
bool isReplayed(std::string_view primitive);

/// Returns a valid problem, or why the line has none. `notes` receives what
/// the problem had to assume.
Result<Problem> translate(const LogRecord &record,
                          std::set<std::string> &notes);

} // namespace gpuprim::bench
