// Reads a command line with CLI11, whose errors are exceptions.
#pragma once

#include "gpuprim/Support/Result.h"

#include <CLI/CLI.hpp>

#include <iostream>

namespace gpuprim {

/// Returns whether to go on, which is not so after printing the help.
inline Result<bool> parseFlags(CLI::App &app, int argc, char **argv) try {
  app.parse(argc, argv);
  return true;
} catch (const CLI::CallForHelp &) {
  std::cout << app.help();
  return false;
} catch (const CLI::ParseError &error) {
  return makeError(error.what(), "; see --help");
}

} // namespace gpuprim
