// Runs a bundle's function on a device, with the caller's buffers.
#pragma once

#include "gpuprim/Runtime/Device.h"
#include "gpuprim/Runtime/Function.h"

namespace gpuprim::runtime {

class ExecutableState;

struct Call {
  std::vector<Buffer> arguments;
  /// One for each result. That of a tied result is null, or its argument's.
  std::vector<Buffer> results;
  /// As for Function::plan.
  std::vector<Shape> shapes;
  /// At least CallPlan::workspaceBytes, aligned to 64 bytes.
  Buffer workspace;
};

/// A function on a device. Each kernel is built when it is first launched.
class Executable {
public:
  /// Takes the function from the device's own target if the bundle has that,
  /// and else from the first target that the device can run. An empty `name`
  /// means the only function.
  static Result<Executable> load(const Device &device, const Bundle &bundle,
                                 std::string_view name = {});

  const Function &getFunction() const;

  /// Checks `call`, and queues its launches; a refused call launches nothing.
  /// If a buffer is plain host memory, it also waits for the results.
  Status run(const Call &call) const;

  /// Returns the seconds that one call takes on the device: the mean of `runs`
  /// calls back to back that rotate through `calls`, after a warm-up, in the
  /// median of several such rounds. No buffer may be plain host memory.
  Result<double> time(const std::vector<Call> &calls, int64_t runs) const;

private:
  explicit Executable(std::shared_ptr<ExecutableState> state)
      : state(std::move(state)) {}

  std::shared_ptr<ExecutableState> state;
};

} // namespace gpuprim::runtime
