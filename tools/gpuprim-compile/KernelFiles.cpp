// Gives each kernel of a bundle a file name.
#include "KernelFiles.h"

#include "gpuprim/Bundle/Bundle.h"

#include <algorithm>
#include <cctype>

namespace gpuprim {

/// A kernel is named after its function, and that name may be any string.
static std::string makeSafe(const std::string &name) {
  constexpr size_t maxLength = 100;
  std::string safe = name.substr(0, maxLength);
  std::ranges::replace_if(
      safe, [](unsigned char letter) { return std::isalnum(letter) == 0; },
      '_');
  return safe;
}

Result<std::vector<KernelFile>> getKernelFiles(std::string_view bundleFile) {
  Result<bundle::BundleT> contents = bundle::unseal(bundleFile);
  GPUPRIM_TRY(contents);
  std::vector<KernelFile> files;
  for (const auto &target : contents->targets) {
    for (size_t position = 0; const auto &kernel : target->kernels) {
      bool isSpirv = kernel->format == bundle::KernelFormat::Spirv;
      files.push_back({target->name + "." + std::to_string(position++) + "." +
                           makeSafe(kernel->name) + (isSpirv ? ".spv" : ".ptx"),
                       {kernel->binary.begin(), kernel->binary.end()}});
    }
  }
  return files;
}

} // namespace gpuprim
