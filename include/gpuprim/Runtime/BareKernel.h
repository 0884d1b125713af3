// Launches one kernel, for a host that works out the arguments itself.
#pragma once

#include "gpuprim/Bundle/Bundle.h"
#include "gpuprim/Runtime/Device.h"

#include <span>

namespace gpuprim::runtime {

/// It is built at its first launch. Copies share it, one thread at a time.
class BareKernel {
public:
  /// `source` has been verified.
  static Result<BareKernel> load(const Device &device, bundle::KernelT source);

  /// Appends a launch to the device's own queue. `arguments` has a word for
  /// each of the kernel's. The caller vouches that the pointers lie in
  /// allocations of at most `largestAllocation` bytes, with room enough.
  Status launch(int64_t groups, std::span<const uint64_t> arguments,
                size_t largestAllocation) const;

private:
  struct State;
  BareKernel() = default;

  std::shared_ptr<State> state;
};

} // namespace gpuprim::runtime
