// Keeps the kernels that a device built last, so that equal code is built once.
#pragma once

#include "Driver.h"

#include <list>
#include <unordered_map>

namespace gpuprim::runtime {

class KernelCache {
public:
  /// The caller keeps the kernel for as long as a launch of it may be running.
  Result<std::shared_ptr<Kernel>> getOrBuild(Driver &driver,
                                             const bundle::KernelT &source);

private:
  struct Item {
    std::string key;
    std::shared_ptr<Kernel> kernel;
  };

  static constexpr size_t capacity = 256;
  /// The most recently used comes first.
  std::list<Item> items;
  std::unordered_map<std::string_view, std::list<Item>::iterator> positions;
};

} // namespace gpuprim::runtime
