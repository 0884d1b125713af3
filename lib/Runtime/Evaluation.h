// Evaluates a function's launch description for the shapes of one call.
#pragma once

#include "gpuprim/Bundle/Bundle.h"
#include "gpuprim/Runtime/Function.h"

namespace gpuprim::runtime {

/// The values of a function's nodes, for shapes that pass its checks. A node
/// that overflows, or depends on one that does, is an error only if it is read.
class Evaluation {
public:
  static Result<Evaluation> create(const bundle::FunctionT &function,
                                   std::span<const Shape> shapes);

  Result<int64_t> get(uint32_t node) const;
  /// As `get`, for a value that must not be negative.
  Result<int64_t> getSize(uint32_t node) const;
  /// Returns 0 if the launch's guard is false.
  Result<int64_t> getGroups(const bundle::LaunchT &launch) const;

  enum class Fault : uint8_t { None, Overflow, ZeroDivisor };
  struct Value {
    int64_t number = 0;
    Fault fault = Fault::None;
  };

private:
  Evaluation() = default;
  Value evaluate(const bundle::Node &node, const bundle::FunctionT &function,
                 std::span<const Shape> shapes) const;
  Status runChecks(const bundle::FunctionT &function) const;

  std::vector<Value> values;
};

} // namespace gpuprim::runtime
