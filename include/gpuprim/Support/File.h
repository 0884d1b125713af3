// Reads whole files, up to a limit for each kind.
#pragma once

#include "gpuprim/Support/Result.h"

#include <cstdint>
#include <cstdio>
#include <string>

namespace gpuprim {

/// The most bytes in each kind of file.
namespace file_limit {
constexpr int64_t batch = int64_t{16} << 20;
/// No FlatBuffer is larger.
constexpr int64_t bundle = int64_t{2} << 30;
/// A bundle's worth of constants, at two hex digits a byte.
constexpr int64_t source = 2 * bundle;
constexpr int64_t log = int64_t{64} << 30;
constexpr int64_t tensor = int64_t{256} << 30;
} // namespace file_limit

/// Refuses a file of more than `maxBytes`, without reading it if it has a size.
Result<std::string> readFile(const std::string &path, int64_t maxBytes);

/// Reads the rest of `stream` likewise. Errors call it `name`.
Result<std::string> readStream(FILE *stream, const std::string &name,
                               int64_t maxBytes);

} // namespace gpuprim
