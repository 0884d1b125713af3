// Counts the heap allocations that libgpuprim makes, apart from its drivers'.
#pragma once

#include <functional>

namespace gpuprim::host {

int countAllocations(const std::function<void()> &work);

} // namespace gpuprim::host
