// The one device of a process, and the memory that it has handed out.
#pragma once

#include "gpuprim/Runtime/BareKernel.h"

#include <map>
#include <mutex>
#include <optional>
#include <variant>

namespace gpuprim::wrappers {

/// A `gpu.binary`. Its kernel is built when it is first launched, since most
/// variants of a kernel with run-time sizes never are.
struct Module {
  Result<bundle::KernelT> source;
  std::optional<runtime::BareKernel> loaded;
};

struct Statistics {
  int64_t launches = 0;
  int64_t waits = 0;
  int64_t bytesUploaded = 0;
  int64_t bytesDownloaded = 0;
  int64_t allocationsLeft = 0;
};

/// Any thread may call any method.
class Session {
public:
  explicit Session(runtime::Device device) : device(std::move(device)) {}

  Result<void *> allocate(int64_t bytes, runtime::MemoryKind kind);
  Status release(void *memory);
  Status copy(void *destination, const void *source, int64_t bytes);

  /// `arguments` has the address of each of the kernel's arguments.
  Status launch(Module &module, int64_t groups,
                std::span<void *const> arguments);
  Status wait();

  void unload(Module &module);

  /// Waits a last time. A program's destructors run after its driver's, so from
  /// now on what they free is left to the end of the process.
  void beginExit();

  Statistics getStatistics();

private:
  struct Place {
    size_t offset;
    /// Of the whole allocation.
    size_t bytes;
  };

  /// Finds the allocation that `address` is in, or at the end of.
  std::optional<Place> find(uintptr_t address) const;
  /// Returns the size of the largest allocation that they point into. One at
  /// an allocation's end becomes null, since a driver may not know it.
  Result<size_t> checkPointers(std::span<uint64_t> pointers) const;

  std::mutex mutex;
  runtime::Device device;
  /// By address.
  std::map<uintptr_t, runtime::Allocation> allocations;
  Statistics statistics;
  bool isExiting = false;
  std::vector<std::variant<runtime::Allocation, runtime::BareKernel>> abandoned;
};

} // namespace gpuprim::wrappers
