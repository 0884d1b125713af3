// Reads whole files, and writes files whole or not at all.
#pragma once

#include "gpuprim/Support/Result.h"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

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

struct OutputFile {
  std::string path;
  std::string_view contents;
};

/// Replaces no file until all have been written beside their final places. A
/// symbolic link is followed; a pipe or a device is written directly.
Status writeFiles(std::span<const OutputFile> files);

Status writeFile(const std::string &path, std::string_view contents);

} // namespace gpuprim
