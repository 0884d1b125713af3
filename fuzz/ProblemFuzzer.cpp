// Fuzzes lists of problems, from their text to the MLIR of the valid ones.

#include "Fuzzer.h"

#include "Problem/EmitMlir.h"
#include "Problem/Parser.h"

#include <algorithm>

namespace gpuprim::fuzz {

/// A backslash may glue `--batch` together from pieces.
static bool mayReadFiles(std::string_view input) {
  auto has = [&](auto part) { return input.find(part) != input.npos; };
  return has("batch") || (has('\\') && has('h'));
}

void testInput(std::string_view input) {
  // Each comma may double the number of problems.
  if (mayReadFiles(input) || std::ranges::count(input, ',') > 4)
    return;
  Result<std::vector<bench::Problem>> problems = bench::parseText(input);
  if (!problems)
    return;
  for (const bench::Problem &problem : *problems) {
    auto again = bench::parseText(problem.getRepro());
    require(again && again->size() == 1 && again->front().text == problem.text,
            "a problem's text parses to that problem");
    if (Result<bench::Case> testCase = bench::Case::create(problem)) {
      require(testCase->getUsefulBytes() >= 0, "a size is not negative");
      bench::emitFunction(*testCase, "problem");
    }
  }
}

} // namespace gpuprim::fuzz
