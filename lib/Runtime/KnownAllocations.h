// Remembers what a driver said of its allocations, since asking it costs about
// half as much as a launch.
#pragma once

#include "Driver.h"

namespace gpuprim::runtime {

/// It allocates only when it is made. When it is full, it starts again.
class KnownAllocations {
public:
  KnownAllocations() { ranges.reserve(capacity); }

  /// Returns those that end after `address`, in order, until the next change.
  std::span<const MemoryRange> getFrom(uintptr_t address) const;

  /// Forgets those that `range` overlaps, which must have been freed.
  void add(MemoryRange range);
  void clear() { ranges.clear(); }

private:
  static constexpr size_t capacity = 4096;
  /// Disjoint, and by address.
  std::vector<MemoryRange> ranges;
};

} // namespace gpuprim::runtime
