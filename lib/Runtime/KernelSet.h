// The kernels of one executable: built when first needed, or ahead of that, or
// restored from a driver's native code.
#pragma once

#include "DeviceState.h"
#include "gpuprim/Runtime/Function.h"

namespace gpuprim::runtime {

/// A kernel is never replaced, since a launch of it may be running.
class KernelSet {
public:
  KernelSet(const Function &function, DeviceState &device)
      : sources(function.getKernels()), device(device),
        kernels(sources.size()) {}

  /// `index` is a position in Function::getKernels.
  Result<Kernel *> get(size_t index);
  Status buildAll();

  Result<std::string> save();
  /// Changes nothing if it fails.
  Status restore(std::string_view file);

private:
  Result<std::unique_ptr<Kernel>> load(size_t index,
                                       std::span<const uint8_t> nativeCode);

  const std::vector<const bundle::KernelT *> &sources;
  DeviceState &device;
  std::vector<std::unique_ptr<Kernel>> kernels;
};

} // namespace gpuprim::runtime
