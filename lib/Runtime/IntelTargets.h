// Tells which of the compiler's targets an Intel GPU is.
#pragma once

#include <cstdint>
#include <string_view>

namespace gpuprim::runtime {

constexpr uint32_t intelVendorId = 0x8086;

/// A device that is not known is taken to be of the newest generation.
std::string_view getIntelTarget(uint32_t pciDeviceId);

} // namespace gpuprim::runtime
