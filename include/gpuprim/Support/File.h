// Reads whole files, and writes files whole or not at all.
#pragma once

#include "gpuprim/Support/Result.h"

#include <span>
#include <string>
#include <string_view>

namespace gpuprim {

Result<std::string> readFile(const std::string &path);

struct OutputFile {
  std::string path;
  std::string_view contents;
};

/// Replaces no file until all have been written beside their final places. A
/// symbolic link is followed; a pipe or a device is written directly.
Status writeFiles(std::span<const OutputFile> files);

Status writeFile(const std::string &path, std::string_view contents);

} // namespace gpuprim
