// The entry point of a libFuzzer target, and how a target reports a finding.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace gpuprim::fuzz {

/// Each target defines this.
void testInput(std::string_view input);

inline void require(bool holds, const char *property) {
  if (holds)
    return;
  std::fprintf(stderr, "this does not hold: %s\n", property);
  std::abort();
}

} // namespace gpuprim::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers,readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  gpuprim::fuzz::testInput({reinterpret_cast<const char *>(data), size});
  return 0;
}
