// Fuzzes the loading of bundles, and the planning of calls to their functions.

#include "Fuzzer.h"

#include "gpuprim/Bundle/Bundle.h"
#include "gpuprim/Runtime/Function.h"

#include <zlib.h>

#include <cstring>

namespace gpuprim::fuzz {

/// Mends the header's checksum and size, which would stop every mutation.
static std::string reseal(std::string_view input) {
  constexpr size_t checksumAt = 12;
  constexpr size_t sizeAt = 16;
  constexpr size_t payloadAt = 24;
  std::string file(input);
  if (file.size() < payloadAt)
    return file;
  uint64_t size = file.size() - payloadAt;
  uint32_t checksum =
      crc32_z(0, reinterpret_cast<uint8_t *>(&file[payloadAt]), size);
  std::memcpy(&file[checksumAt], &checksum, sizeof(checksum));
  std::memcpy(&file[sizeAt], &size, sizeof(size));
  return file;
}

/// Plans a call in which every `?` is `number`.
static void planCall(const runtime::Function &function, int64_t number) {
  std::vector<runtime::Shape> shapes;
  for (const runtime::TensorType &type : function.getSignature().arguments) {
    runtime::Shape &shape = shapes.emplace_back();
    for (int64_t dim : type.shape)
      shape.dims.push_back(dim == runtime::dynamicDim ? number : dim);
    shape.strides.assign(type.shape.size(), number);
    shape.offset = number;
  }
  if (Result<runtime::CallPlan> plan = function.plan(shapes))
    require(plan->workspaceBytes >= 0, "a size is not negative");
}

void testInput(std::string_view input) {
  (void)bundle::unseal(input);
  std::string file = reseal(input);
  Result<bundle::BundleT> contents = bundle::unseal(file);
  if (!contents)
    return;
  Result<runtime::Bundle> loaded = runtime::Bundle::load(file);
  require(!!loaded, "a verified bundle loads");
  for (const auto &target : contents->targets)
    for (const auto &definition : target->functions)
      if (auto function = loaded->getFunction(definition->name, target->name)) {
        (void)function->plan();
        for (int64_t number : {int64_t{0}, int64_t{37}, INT64_MAX})
          planCall(*function, number);
      }
}

} // namespace gpuprim::fuzz
