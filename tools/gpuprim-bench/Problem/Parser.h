// Reads benchdnn's syntax: drivers, sticky options, shapes and batch files.
#pragma once

#include "Problem/Case.h"

#include <span>

namespace gpuprim::bench {

/// Reads a command line's arguments. An error starts with its file and line.
/// Prints a note for each file of a folder that is not text.
Result<std::vector<Problem>>
parseArguments(std::span<const std::string> arguments);

/// Reads `text` as a batch file whose errors are reported under `name`.
Result<std::vector<Problem>> parseText(std::string_view text,
                                       std::string_view name = "text");

/// Fails unless `line` is one valid problem.
Result<Case> parseCase(std::string_view line);

} // namespace gpuprim::bench
