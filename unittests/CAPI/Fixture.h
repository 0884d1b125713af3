// What the tests of the C interface share: a bundle, and assertions.
#pragma once

#include "HostCall.h"

#include <gmock/gmock.h>

#include <cstdlib>

namespace gpuprim::host {

#define EXPECT_FAILS(call, status, text)                                       \
  do {                                                                         \
    EXPECT_EQ(call, status);                                                   \
    EXPECT_THAT(gpuprim_last_error(), testing::HasSubstr(text));               \
  } while (false)

inline const char *getSetting(const char *name) {
  const char *value = std::getenv(name);
  if (!value)
    throw std::runtime_error(std::string("set ") + name + ", as ctest does");
  return value;
}

/// Holds functions.mlir.
inline Handle<gpuprim_bundle> loadFunctions() {
  return make(gpuprim_bundle_load_file, gpuprim_bundle_release,
              getSetting("BUNDLE"));
}

inline std::span<float> viewFloats(gpuprim_buffer buffer) {
  return {static_cast<float *>(buffer.data), buffer.bytes / sizeof(float)};
}

} // namespace gpuprim::host
