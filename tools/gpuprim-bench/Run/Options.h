// The command line of gpuprim-bench and gpuprim-replay.
#pragma once

#include "gpuprim/Support/Result.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpuprim::bench {

struct Options {
  /// Drivers, their options and shapes, in benchdnn's syntax.
  std::vector<std::string> problemArguments;
  /// What a program printed under ONEDNN_VERBOSE=1.
  std::string logPath;
  /// Each is KIND:COUNT.
  std::vector<std::string> draws;
  std::optional<size_t> sample;
  std::optional<int64_t> maxElements;
  uint64_t seed = 0;

  bool listsProblems = false;
  bool emitsMlir = false;
  bool isTiming = false;
  bool isVerbose = false;
  std::string target;
  std::string device;
  std::string saveFolder;
  std::string bundleFolder;
  std::string csvPath;
  int jobs = 1;
  int candidates = 1;
  std::optional<size_t> maxLaunches;
};

/// Returns nothing once it has printed the help. Without `canCompile`, bundles
/// must come from a folder.
Result<std::optional<Options>> parseOptions(int argc, char **argv,
                                            bool canCompile);

} // namespace gpuprim::bench
