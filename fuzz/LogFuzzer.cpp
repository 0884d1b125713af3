// Fuzzes the reader of oneDNN's logs, all of whose problems must be valid.

#include "Fuzzer.h"

#include "Log/Log.h"
#include "Problem/EmitMlir.h"

namespace gpuprim::fuzz {

void testInput(std::string_view input) {
  bench::Log log = bench::parseLog(input);
  require(log.milliseconds >= 0, "a time is a number, and not negative");
  for (const bench::LogEntry &entry : log.entries) {
    entry.getRemarks();
    if (!entry.problem)
      continue;
    Result<bench::Case> testCase = bench::Case::create(*entry.problem);
    require(!!testCase, "a replayed problem is valid");
    bench::emitFunction(*testCase, "problem");
  }
}

} // namespace gpuprim::fuzz
