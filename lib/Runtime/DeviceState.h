// What the copies of a Device, and everything made from it, share.
#pragma once

#include "ModuleCache.h"
#include "gpuprim-c/Runtime.h"

namespace gpuprim::runtime {

struct DeviceState {
  DeviceState(DeviceInfo info, const DeviceOptions &options,
              std::unique_ptr<Driver> driver)
      : info(std::move(info)), options(options), driver(std::move(driver)) {}

  /// Returns a new handle of a module that is built at most once.
  Result<std::unique_ptr<Kernel>> createKernel(const bundle::KernelT &source);

  /// Returns the caller's queue, or the device's own for null.
  Result<Queue> getQueue(const gpuprim_queue *queue) const;

  const DeviceInfo info;
  const DeviceOptions options;
  const std::unique_ptr<Driver> driver;
  ModuleCache modules;
};

} // namespace gpuprim::runtime
