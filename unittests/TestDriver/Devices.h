// Resolves the handles of devices.
#pragma once

#include "State.h"

namespace gpuprim::test_driver {

/// It is a violation to work on the NPU, or on the other vendor's GPU.
const Gpu &getGpu(ze_device_handle_t device);

} // namespace gpuprim::test_driver
