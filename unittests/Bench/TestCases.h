// Writes cases and their values by hand, for tests.
#pragma once

#include "Problem/Generators.h"
#include "Problem/Parser.h"
#include "Reference/Reference.h"

#include <limits>
#include <numeric>
#include <stdexcept>

namespace gpuprim::bench {

using Values = std::vector<float>;

constexpr float notANumber = std::numeric_limits<float>::quiet_NaN();
constexpr float infinity = std::numeric_limits<float>::infinity();

/// GoogleTest reports the exception as the test's failure.
template <typename T>
T take(Result<T> result) {
  if (!result)
    throw std::runtime_error(result.error().message);
  return std::move(*result);
}

/// Empty on success.
template <typename ResultOrStatus>
std::string getError(const ResultOrStatus &result) {
  return result ? "" : result.error().message;
}

inline Values countFrom(float first, size_t count) {
  Values values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Each entry of `operands` repeats through an operand's buffer in memory
/// order. An operand without one keeps the values that the benchmark invents.
inline Inputs makeGivenInputs(const Case &testCase,
                              const std::vector<Values> &operands) {
  Inputs inputs = take(makeInputs(testCase, Palette::Dyadic, 1));
  for (size_t position = 0; position < operands.size(); ++position) {
    const Values &values = operands[position];
    DataType type = testCase.operands[position].tensor.type;
    int64_t count =
        values.empty() ? 0 : inputs[position].size() * 8 / getBitWidth(type);
    for (int64_t offset = 0; offset < count; ++offset)
      inputs[position].store(type, offset,
                             encode(type, values[offset % values.size()]));
  }
  return inputs;
}

/// A buffer that a case has written.
struct Output {
  DataType type;
  Bytes bytes;

  std::vector<int> getBytes() const {
    return {bytes.view().begin(), bytes.view().end()};
  }

  /// In memory order, from byte `start` on.
  Values getValues(DataType readAs, int64_t start) const {
    Values values;
    int width = getBitWidth(readAs);
    for (int64_t offset = start * 8 / width; offset < bytes.size() * 8 / width;
         ++offset)
      values.push_back(decode(readAs, bytes.load(readAs, offset)));
    return values;
  }

  Values getValues() const { return getValues(type, 0); }
};

inline Output runReference(std::string_view line,
                           const std::vector<Values> &operands) {
  Case testCase = take(parseCase(line));
  return {
      testCase.dst.type,
      take(computeReference(testCase, makeGivenInputs(testCase, operands), 1))};
}

} // namespace gpuprim::bench
