// What the planner knows of a GPU. A target is a row of data.
#pragma once

#include "gpuprim/Support/Result.h"

#include <cstdint>
#include <span>
#include <string_view>

namespace gpuprim {

enum class KernelFormat : uint8_t { SPIRV, PTX };

struct Target {
  std::string_view name;
  KernelFormat format;
  int64_t subGroupSize;
  /// The most work-items that a plan puts in a work-group.
  int64_t groupSize;
  /// The most shared local memory (SLM) that a work-group may take.
  int64_t slmBytes;
  /// SLM banks, each 4 bytes wide.
  int64_t slmBanks;
  /// The smallest write that memory takes without reading first.
  int64_t sectorBytes;
  int64_t cacheLineBytes;
  /// The alignment at which a 16-byte access becomes legal.
  int64_t vectorAlignment;
  /// Xe-cores, sub-slices or SMs, on a large part of the family.
  int64_t computeUnits;
  /// Work-items that one compute unit holds at a time.
  int64_t residentItems;
  /// The registers that a work-item can fill before it spills.
  int64_t registerBytes;
  /// The most buffers that one kernel may take.
  int64_t maxBuffers;
  bool hasF64;
  /// Whether a branch that holds a load waits for it, so that the loads of
  /// separate branches cannot overlap.
  bool branchesAwaitLoads = false;
  /// Whether a work-group has `groupSize` work-items, needed or not.
  bool isGroupSizeFixed = false;
};

std::span<const Target> getTargets();

/// The error lists the names that exist.
Result<Target> findTarget(std::string_view name);

} // namespace gpuprim
