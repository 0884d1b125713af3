// Host memory for a tensor, and access to its elements.
#pragma once

#include "Problem/Numbers.h"

#include <cstdlib>
#include <memory>

namespace gpuprim::bench {

/// What dst and the guards hold before a run.
constexpr uint8_t untouchedByte = 0xEE;

/// Unlike a vector, it is aligned for a device, starts uninitialized, and
/// reports a size that the machine cannot hold.
class Bytes {
public:
  static Result<Bytes> allocate(int64_t size);

  uint8_t *data() { return memory.get(); }
  const uint8_t *data() const { return memory.get(); }
  int64_t size() const { return count; }
  std::span<const uint8_t> view() const {
    return {data(), static_cast<size_t>(count)};
  }

  /// `offsets` count elements of `type`.
  void gather(DataType type, std::span<const int64_t> offsets,
              std::span<Code> codes) const;
  void scatter(DataType type, std::span<const int64_t> offsets,
               std::span<const Code> codes);
  Code load(DataType type, int64_t offset) const;
  void store(DataType type, int64_t offset, Code code);

private:
  struct Free {
    void operator()(uint8_t *pointer) const { std::free(pointer); }
  };

  std::unique_ptr<uint8_t, Free> memory;
  int64_t count = 0;
};

} // namespace gpuprim::bench
