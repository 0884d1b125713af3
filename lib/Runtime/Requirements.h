// What a kernel asks of the device that runs it and the driver that builds it.
#pragma once

#include "gpuprim/Bundle/Bundle.h"
#include "gpuprim/Runtime/Device.h"

namespace gpuprim::runtime {

Status checkCapabilities(const bundle::KernelT &kernel,
                         const DeviceInfo &device);
Status checkGroups(const bundle::KernelT &kernel, int64_t groups);

std::string getLevelZeroBuildFlags(const bundle::KernelT &kernel);
std::string getOpenClBuildFlags(const bundle::KernelT &kernel, bool isGpu);

} // namespace gpuprim::runtime
