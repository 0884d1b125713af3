// Turns bundles and saved kernels into files, and back.

#include "Envelope.h"
#include "gpuprim/Bundle/Bundle.h"
#include "gpuprim/Bundle/SavedKernels.h"

#include <algorithm>

namespace gpuprim::bundle {
namespace {

constexpr Envelope bundleFile = {{'G', 'P', 'U', 'P', 'R', 'I', 'M', '\0'},
                                 formatVersion,
                                 "bundle",
                                 "gpuprim-compile"};

constexpr Envelope kernelFile = {{'G', 'P', 'U', 'P', 'R', 'I', 'M', 'K'},
                                 1,
                                 "kernel file",
                                 "gpuprim_executable_save_kernels"};

/// FlatBuffers asserts on a buffer of 2 GiB, so stay well below that.
Status checkSize(const Envelope &file, size_t bytes) {
  constexpr size_t limit = size_t{7} << 28;
  if (bytes > limit)
    return makeError("a ", file.noun, " holds at most ", limit,
                     " bytes of kernels and constants, but this one has ",
                     bytes);
  return {};
}

size_t countBytes(const BundleT &bundle) {
  size_t bytes = 0;
  for (const auto &target : bundle.targets) {
    for (const auto &kernel : target->kernels)
      bytes += kernel->binary.size();
    for (const auto &function : target->functions)
      for (const auto &constant : function->constants)
        bytes += constant->data.size();
  }
  return bytes;
}

template <typename Vector>
bool isWordAligned(const Vector *items) {
  return !items || items->size() == 0 ||
         reinterpret_cast<uintptr_t>(items->Data()) % alignof(int64_t) == 0;
}

template <typename Vector, typename Predicate>
bool holdsForEach(const Vector *tables, const Predicate &predicate) {
  return !tables || std::all_of(tables->begin(), tables->end(), predicate);
}

/// FlatBuffers' verifier aligns a vector to 4 bytes, even if its items have 8.
bool alignsWideItems(const Bundle &bundle) {
  auto checkTensor = [](const Tensor *tensor) {
    return isWordAligned(tensor->shape());
  };
  auto checkFunction = [&](const Function *function) {
    return isWordAligned(function->nodes()) &&
           holdsForEach(function->arguments(), checkTensor) &&
           holdsForEach(function->results(), checkTensor);
  };
  return holdsForEach(bundle.targets(), [&](const Target *target) {
    return holdsForEach(target->functions(), checkFunction);
  });
}

} // namespace

Result<std::string> seal(const BundleT &bundle) {
  GPUPRIM_TRY(verify(bundle));
  GPUPRIM_TRY(checkSize(bundleFile, countBytes(bundle)));
  return bundleFile.pack(bundle);
}

Result<BundleT> unseal(std::string_view file) {
  Result<BundleT> bundle = bundleFile.unpack<BundleT>(file, alignsWideItems);
  GPUPRIM_TRY(bundle);
  if (Status status = verify(*bundle); !status)
    return status.error().as(ErrorKind::InvalidData);
  return bundle;
}

Result<std::string> sealKernels(const SavedKernelsT &saved) {
  size_t bytes = 0;
  for (const auto &kernel : saved.kernels)
    bytes += kernel->source.size() + kernel->code.size();
  GPUPRIM_TRY(checkSize(kernelFile, bytes));
  return kernelFile.pack(saved);
}

Result<SavedKernelsT> unsealKernels(std::string_view file) {
  return kernelFile.unpack<SavedKernelsT>(file);
}

} // namespace gpuprim::bundle
