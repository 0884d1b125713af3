// A least-recently-used cache, keyed on all that decides how a kernel is built.

#include "KernelCache.h"

namespace gpuprim::runtime {

static std::string serialize(const bundle::KernelT &source) {
  flatbuffers::FlatBufferBuilder builder(source.binary.size() + 256);
  builder.Finish(bundle::Kernel::Pack(builder, &source));
  return {reinterpret_cast<const char *>(builder.GetBufferPointer()),
          builder.GetSize()};
}

Result<std::shared_ptr<Kernel>>
KernelCache::getOrBuild(Driver &driver, const bundle::KernelT &source) {
  std::string key = serialize(source);
  if (auto found = positions.find(key); found != positions.end()) {
    items.splice(items.begin(), items, found->second);
    return items.front().kernel;
  }

  Result<std::unique_ptr<Kernel>> kernel = driver.build(source);
  if (!kernel)
    return makeError("cannot build kernel '", source.name,
                     "': ", kernel.error().message);
  if (items.size() == capacity) {
    positions.erase(items.back().key);
    items.pop_back();
  }
  items.push_front({std::move(key), std::move(*kernel)});
  positions.emplace(items.front().key, items.begin());
  return items.front().kernel;
}

} // namespace gpuprim::runtime
