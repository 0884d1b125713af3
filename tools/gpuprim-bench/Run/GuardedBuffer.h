// Memory for one tensor, between guard bytes that no kernel may change.
#pragma once

#include "Reference/Bytes.h"
#include "gpuprim/Runtime/Device.h"

#include <string>

namespace gpuprim::bench {

enum class Memory : uint8_t { Device, PinnedHost, PlainHost };

class GuardedBuffer {
public:
  /// Every byte starts as `untouchedByte`. Below the default `alignment`, the
  /// buffer has no more than that, so that a kernel which assumes more goes
  /// wrong.
  static Result<GuardedBuffer> create(const runtime::Device &device,
                                      std::string name, int64_t bytes,
                                      int64_t alignment, Memory memory);

  runtime::Buffer get() const { return inner; }
  const std::string &getName() const { return name; }

  Status write(const Bytes &bytes) const;
  Result<Bytes> read() const;
  Status checkGuards() const;

private:
  GuardedBuffer(runtime::Device device, std::string name)
      : device(std::move(device)), name(std::move(name)) {}

  Status checkGuard(int64_t start) const;

  runtime::Device device;
  std::string name;
  /// One of these owns the memory.
  runtime::Allocation allocation;
  Bytes hostBytes;
  runtime::Buffer inner;
};

} // namespace gpuprim::bench
