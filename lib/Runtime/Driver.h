// What a back end implements. Its callers check the arguments, and make one
// call at a time.
#pragma once

#include "gpuprim/Bundle/Bundle.h"
#include "gpuprim/Runtime/Device.h"

#include <functional>
#include <optional>
#include <span>

namespace gpuprim::runtime {

constexpr int64_t allocationAlignment = 128;

/// A kernel that a driver has built. It must outlive its launches.
class Kernel {
public:
  virtual ~Kernel() = default;
};

struct KernelArgument {
  bundle::ArgumentKind kind;
  /// Little-endian, so that an I32 is in the first four bytes.
  uint64_t bits;

  size_t getSize() const { return kind == bundle::ArgumentKind::I32 ? 4 : 8; }
};

/// An allocation that the driver knows.
struct MemoryRange {
  MemoryKind kind;
  uintptr_t base;
  size_t bytes;

  bool holds(const void *data, size_t size) const {
    size_t offset = reinterpret_cast<uintptr_t>(data) - base;
    return offset <= bytes && size <= bytes - offset;
  }
};

/// An open device. Each command sees the effects of those enqueued before it.
class Driver {
public:
  virtual ~Driver() = default;

  /// `bytes` is positive.
  virtual Result<void *> allocate(size_t bytes, MemoryKind kind) = 0;
  virtual void release(void *memory, MemoryKind kind) = 0;
  /// Returns no range for plain host memory.
  virtual Result<std::optional<MemoryRange>> locate(const void *pointer) = 0;
  /// Whether kernels can use plain host memory as it is.
  virtual bool reachesPlainMemory() const { return false; }

  virtual Result<std::unique_ptr<Kernel>>
  build(const bundle::KernelT &source) = 0;

  virtual Status enqueueLaunch(const Kernel &kernel, uint32_t groups,
                               std::span<const KernelArgument> arguments) = 0;
  virtual Status enqueueCopy(void *destination, const void *source,
                             size_t bytes) = 0;
  virtual Status enqueueFill(void *memory, uint8_t value, size_t bytes) = 0;
  virtual Status synchronize() = 0;

  /// Runs the commands that `enqueue` gives `rounds` times, with no wait for
  /// the host within a round. Returns each round's seconds on the device.
  virtual Result<std::vector<double>>
  timeRounds(const std::function<Status()> &enqueue, int rounds) = 0;
};

using OpenDriver =
    std::function<Result<std::unique_ptr<Driver>>(const DeviceOptions &)>;

struct FoundDevice {
  /// All but the name.
  DeviceInfo info;
  OpenDriver open;
};

/// What one back end offers, best first.
struct Discovery {
  std::vector<FoundDevice> devices;
  std::vector<std::string> notes;
};

Status discoverCudaDevices(Discovery &discovery);
Status discoverLevelZeroDevices(Discovery &discovery);
Status discoverOpenClDevices(Discovery &discovery);

} // namespace gpuprim::runtime
