// What the copies of a Device, and everything made from it, share.
#pragma once

#include "KernelCache.h"

#include <mutex>

namespace gpuprim::runtime {

class DeviceState {
public:
  DeviceState(DeviceInfo info, std::unique_ptr<Driver> driver)
      : info(std::move(info)), driver(std::move(driver)) {}

  /// Returns the seconds of one of `runs` runs, in the median round.
  Result<double> time(int64_t runs,
                      const std::function<Status(int64_t run)> &enqueue);

  const DeviceInfo info;
  /// Guards the members below. A call that stages host memory takes it again.
  std::recursive_mutex mutex;
  const std::unique_ptr<Driver> driver;
  KernelCache kernels;
};

} // namespace gpuprim::runtime
