// Allocates host buffers, and moves elements of each width in and out.

#include "Reference/Bytes.h"

#include "gpuprim/Support/Checked.h"

#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace gpuprim::bench {
namespace {

constexpr int64_t hugePageBytes = int64_t{2} << 20;

template <typename Word>
void gatherWords(const uint8_t *data, std::span<const int64_t> offsets,
                 std::span<Code> codes) {
  for (size_t index = 0; index < offsets.size(); ++index) {
    Word word = 0;
    std::memcpy(&word, data + (offsets[index] * sizeof word), sizeof word);
    codes[index] = word;
  }
}

template <typename Word>
void scatterWords(uint8_t *data, std::span<const int64_t> offsets,
                  std::span<const Code> codes) {
  for (size_t index = 0; index < offsets.size(); ++index) {
    auto word = static_cast<Word>(codes[index]);
    std::memcpy(data + (offsets[index] * sizeof word), &word, sizeof word);
  }
}

/// An even offset is the low half of its byte.
unsigned getNibbleShift(int64_t offset) { return (offset & 1) * 4; }

void gatherNibbles(const uint8_t *data, std::span<const int64_t> offsets,
                   std::span<Code> codes) {
  for (size_t index = 0; index < offsets.size(); ++index)
    codes[index] =
        (data[offsets[index] >> 1] >> getNibbleShift(offsets[index])) & 0xf;
}

void scatterNibbles(uint8_t *data, std::span<const int64_t> offsets,
                    std::span<const Code> codes) {
  for (size_t index = 0; index < offsets.size(); ++index) {
    unsigned shift = getNibbleShift(offsets[index]);
    uint8_t &byte = data[offsets[index] >> 1];
    byte = static_cast<uint8_t>((byte & (0xf0U >> shift)) |
                                (codes[index] << shift));
  }
}

} // namespace

Result<Bytes> Bytes::allocate(int64_t size) {
  bool isLarge = size >= hugePageBytes;
  int64_t alignment = isLarge ? hugePageBytes : 128;
  int64_t rounded = roundUp(size + 1, alignment);
  Bytes bytes;
  // The system may promise more than it has, and kill the process later.
  if (size / sysconf(_SC_PAGESIZE) < sysconf(_SC_PHYS_PAGES))
    bytes.memory.reset(
        static_cast<uint8_t *>(std::aligned_alloc(alignment, rounded)));
  if (!bytes.memory)
    return makeError("cannot allocate ", size, " bytes of host memory");
  // Small pages would make faults and TLB misses most of the reference's time.
  if (isLarge)
    madvise(bytes.data(), rounded, MADV_HUGEPAGE);
  bytes.count = size;
  return bytes;
}

void Bytes::gather(DataType type, std::span<const int64_t> offsets,
                   std::span<Code> codes) const {
  switch (getBitWidth(type)) {
  case 4:
    return gatherNibbles(data(), offsets, codes);
  case 8:
    return gatherWords<uint8_t>(data(), offsets, codes);
  case 16:
    return gatherWords<uint16_t>(data(), offsets, codes);
  case 32:
    return gatherWords<uint32_t>(data(), offsets, codes);
  default:
    return gatherWords<uint64_t>(data(), offsets, codes);
  }
}

void Bytes::scatter(DataType type, std::span<const int64_t> offsets,
                    std::span<const Code> codes) {
  switch (getBitWidth(type)) {
  case 4:
    return scatterNibbles(data(), offsets, codes);
  case 8:
    return scatterWords<uint8_t>(data(), offsets, codes);
  case 16:
    return scatterWords<uint16_t>(data(), offsets, codes);
  case 32:
    return scatterWords<uint32_t>(data(), offsets, codes);
  default:
    return scatterWords<uint64_t>(data(), offsets, codes);
  }
}

Code Bytes::load(DataType type, int64_t offset) const {
  Code code = 0;
  gather(type, {&offset, 1}, {&code, 1});
  return code;
}

void Bytes::store(DataType type, int64_t offset, Code code) {
  scatter(type, {&offset, 1}, {&code, 1});
}

} // namespace gpuprim::bench
