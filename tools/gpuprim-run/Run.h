// Runs one function of a bundle, from input files to output files.
#pragma once

#include "gpuprim/Runtime/Function.h"

#include <map>

namespace gpuprim {

struct RunRequest {
  std::string bundle;
  std::string function;
  std::string device;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  /// What the flags say about run-time shapes, by argument number.
  std::map<size_t, runtime::Shape> shapes;
  bool benchmark = false;
};

Status runFunction(const RunRequest &request);

} // namespace gpuprim
