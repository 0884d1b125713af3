// A least-recently-used cache, keyed on all that decides how a kernel is built.

#include "ModuleCache.h"

namespace gpuprim::runtime {

std::shared_ptr<Module> ModuleCache::find(std::string_view key) {
  std::lock_guard lock(mutex);
  auto found = positions.find(key);
  if (found == positions.end())
    return nullptr;
  items.splice(items.begin(), items, found->second);
  return items.front().module;
}

void ModuleCache::insert(Item item) {
  std::lock_guard lock(mutex);
  if (positions.contains(item.key))
    return;
  if (items.size() == capacity) {
    positions.erase(items.back().key);
    items.pop_back();
  }
  items.push_front(std::move(item));
  positions.emplace(items.front().key, items.begin());
}

void ModuleCache::clear() {
  std::lock_guard lock(mutex);
  positions.clear();
  items.clear();
}

Result<std::shared_ptr<Module>>
ModuleCache::getOrBuild(Driver &driver, const bundle::KernelT &source) {
  std::string key = bundle::serialize(source);
  if (std::shared_ptr<Module> module = find(key))
    return module;
  Result<std::shared_ptr<Module>> module = driver.build(source, {});
  if (module)
    insert({std::move(key), *module});
  return module;
}

} // namespace gpuprim::runtime
