// The kernels of one executable: built when first needed, or ahead of that, or
// restored from a driver's native code.
#pragma once

#include "DeviceState.h"

namespace gpuprim::runtime {

/// A kernel is never replaced, since a launch of it may be running.
class KernelSet {
public:
  /// The kernels and the device must outlive it.
  KernelSet(std::vector<const bundle::KernelT *> sources, DeviceState &device)
      : sources(std::move(sources)), device(device),
        kernels(this->sources.size()), largeKernels(kernels.size()) {}

  /// With `needsLargeBuffers`, it is built with that flag even if its source
  /// lacks it. No other function builds, saves or restores such a variant.
  Result<Kernel *> get(size_t index, bool needsLargeBuffers = false);
  Status buildAll();

  Result<std::string> save();
  /// Changes nothing if it fails.
  Status restore(std::string_view file);

private:
  Result<std::unique_ptr<Kernel>> load(size_t index,
                                       std::span<const uint8_t> nativeCode);

  const std::vector<const bundle::KernelT *> sources;
  DeviceState &device;
  std::vector<Retiring<Kernel>> kernels;
  std::vector<Retiring<Kernel>> largeKernels;
};

} // namespace gpuprim::runtime
