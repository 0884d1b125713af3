// Allocations, and the host's bytes behind their addresses.
#pragma once

#include "State.h"

#include <cstdlib>

namespace gpuprim::test_driver {

struct Allocation : Object {
  static constexpr std::string_view kindName = "allocation";

  ze_memory_type_t type = ZE_MEMORY_TYPE_UNKNOWN;
  ze_device_handle_t device = nullptr;
  uintptr_t address = 0;
  size_t size = 0;
  std::byte *bytes = nullptr;
  std::unique_ptr<void, decltype(&std::free)> block{nullptr, std::free};
};

struct Place {
  std::byte *bytes = nullptr;
  /// Null for plain host memory.
  std::shared_ptr<Allocation> allocation;
};

/// Finds the `size` bytes at `pointer`, which `device` must be able to reach.
Place resolve(const void *pointer, size_t size, ze_device_handle_t device);

} // namespace gpuprim::test_driver
