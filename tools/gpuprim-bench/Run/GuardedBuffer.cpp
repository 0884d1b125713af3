// Allocates a buffer with its guards, and looks at them after a run.

#include "Run/GuardedBuffer.h"

#include "Problem/Problem.h"

#include <array>
#include <cstring>

namespace gpuprim::bench {

static constexpr int64_t guardBytes = 1024;

Result<GuardedBuffer> GuardedBuffer::create(const runtime::Device &device,
                                            std::string name, int64_t bytes,
                                            int64_t alignment, Memory memory) {
  // A default buffer starts a cache line, as one from an allocator does.
  int64_t start = guardBytes + (alignment % defaultAlignment);
  int64_t total = start + bytes + guardBytes;
  GuardedBuffer buffer(device, std::move(name));
  runtime::Buffer whole;
  if (memory == Memory::PlainHost) {
    Result<Bytes> owner = Bytes::allocate(total);
    GPUPRIM_TRY(owner);
    buffer.hostBytes = std::move(*owner);
    whole = {buffer.hostBytes.data(), total};
    std::memset(whole.data, untouchedByte, total);
  } else {
    Result<runtime::Allocation> owner = device.allocate(
        total, memory == Memory::Device ? runtime::MemoryKind::Device
                                        : runtime::MemoryKind::PinnedHost);
    GPUPRIM_TRY(owner);
    buffer.allocation = std::move(*owner);
    whole = buffer.allocation.getBuffer();
    GPUPRIM_TRY(device.fill(whole, untouchedByte));
  }
  buffer.inner = whole.slice(start, bytes);
  return buffer;
}

Status GuardedBuffer::write(const Bytes &bytes) const {
  return device.copy(inner.data, bytes.data(), inner.bytes);
}

Result<Bytes> GuardedBuffer::read() const {
  Result<Bytes> bytes = Bytes::allocate(inner.bytes);
  GPUPRIM_TRY(bytes);
  GPUPRIM_TRY(device.copy(bytes->data(), inner.data, inner.bytes));
  return bytes;
}

Status GuardedBuffer::checkGuard(int64_t start) const {
  std::array<uint8_t, guardBytes> guard{};
  GPUPRIM_TRY(device.copy(guard.data(), inner.slice(start, guardBytes).data,
                          guardBytes));
  for (int64_t index = 0; index < guardBytes; ++index)
    if (guard[index] != untouchedByte)
      return makeError("touched guard: byte ", start + index, " of ", name,
                       " was written, and it has ", inner.bytes);
  return {};
}

Status GuardedBuffer::checkGuards() const {
  GPUPRIM_TRY(checkGuard(-guardBytes));
  return checkGuard(inner.bytes);
}

} // namespace gpuprim::bench
