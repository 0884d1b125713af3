// Gives each kernel of a bundle a file name.
#pragma once

#include "gpuprim/Support/Result.h"

#include <string>
#include <string_view>
#include <vector>

namespace gpuprim {

struct KernelFile {
  /// TARGET.POSITION.KERNEL.spv or .ptx. It is unique and has no folder part.
  std::string name;
  std::string contents;
};

Result<std::vector<KernelFile>> getKernelFiles(std::string_view bundleFile);

} // namespace gpuprim
