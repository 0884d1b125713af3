// Launches one kernel, for a host that works out the arguments itself.
#pragma once

#include "gpuprim/Bundle/Bundle.h"
#include "gpuprim/Runtime/Device.h"

#include <span>

namespace gpuprim::runtime {

/// Copies share it, from any thread.
class BareKernel {
public:
  static Result<BareKernel> load(const Device &device,
                                 const bundle::KernelT &source);

  /// Appends a launch to the device's own queue. Each argument is a word that
  /// holds an integer, or a pointer, which is not checked.
  Status launch(int64_t groups, std::span<const uint64_t> arguments) const;

private:
  struct State;
  BareKernel() = default;

  std::shared_ptr<State> state;
};

} // namespace gpuprim::runtime
