// Resolves the handles of devices.
#pragma once

#include "State.h"

namespace gpuprim::test_driver {

/// Returns the GPU itself for its sub-device.
ze_device_handle_t getRoot(ze_device_handle_t device);

/// It is a violation to work on the NPU, or on the other vendor's GPU.
const Gpu &getGpu(ze_device_handle_t device);

} // namespace gpuprim::test_driver
