// Keeps address ranges sorted, and finds them by bisection.

#include "KnownAllocations.h"

#include <algorithm>

namespace gpuprim::runtime {

std::span<const MemoryRange>
KnownAllocations::getFrom(uintptr_t address) const {
  return {std::ranges::upper_bound(ranges, address, {}, &MemoryRange::getEnd),
          ranges.end()};
}

void KnownAllocations::add(MemoryRange range) {
  if (ranges.size() == capacity)
    clear();
  auto first =
      std::ranges::upper_bound(ranges, range.base, {}, &MemoryRange::getEnd);
  auto end = std::find_if(first, ranges.end(), [&](const MemoryRange &other) {
    return other.base >= range.getEnd();
  });
  ranges.insert(ranges.erase(first, end), range);
}

} // namespace gpuprim::runtime
