// Checks what compiled code asks for, and passes it to the device.
#include "Session.h"

#include <cstring>

namespace gpuprim::wrappers {

Result<void *> Session::allocate(int64_t bytes, runtime::MemoryKind kind) {
  std::lock_guard lock(mutex);
  Result<runtime::Allocation> allocation = device.allocate(bytes, kind);
  GPUPRIM_TRY(allocation);
  void *memory = allocation->getBuffer().data;
  if (memory)
    allocations[reinterpret_cast<uintptr_t>(memory)] = *allocation;
  return memory;
}

Status Session::release(void *memory) {
  std::lock_guard lock(mutex);
  auto entry = allocations.extract(reinterpret_cast<uintptr_t>(memory));
  if (memory && !entry)
    return makeError("gpu.dealloc got memory that gpu.alloc did not give");
  if (entry && isExiting)
    abandoned.emplace_back(entry.mapped());
  return {};
}

bool Session::owns(uintptr_t address) const {
  auto next = allocations.upper_bound(address);
  if (next == allocations.begin())
    return false;
  const auto &[base, allocation] = *std::prev(next);
  return std::cmp_less_equal(address - base, allocation.getBuffer().bytes);
}

Status Session::copy(void *destination, const void *source, int64_t bytes) {
  std::lock_guard lock(mutex);
  if (!owns(reinterpret_cast<uintptr_t>(source)))
    statistics.bytesUploaded += bytes;
  if (!owns(reinterpret_cast<uintptr_t>(destination)))
    statistics.bytesDownloaded += bytes;
  return device.copy(destination, source, bytes);
}

Status Session::launch(Module &module, int64_t groups,
                       std::span<void *const> arguments) {
  const bundle::KernelT &source = *module.source;
  if (arguments.size() != source.arguments.size())
    return makeError("it takes ", source.arguments.size(),
                     " arguments, but got ", arguments.size());
  std::lock_guard lock(mutex);
  std::vector<uint64_t> words(arguments.size());
  for (size_t i = 0; i < words.size(); ++i) {
    bundle::ArgumentKind kind = source.arguments[i];
    std::memcpy(&words[i], arguments[i],
                kind == bundle::ArgumentKind::I32 ? 4 : 8);
    // A CPU device could use plain memory, but the program would then fail on
    // a GPU. An empty buffer's address is null.
    if (kind == bundle::ArgumentKind::Pointer && words[i] != 0 &&
        !owns(words[i]))
      return makeError("argument ", i, " is not in memory from gpu.alloc");
  }
  if (!module.built) {
    Result<runtime::BareKernel> kernel =
        runtime::BareKernel::load(device, source);
    GPUPRIM_TRY(kernel);
    module.built = *kernel;
  }
  ++statistics.launches;
  return module.built->launch(groups, words);
}

Status Session::wait() {
  std::lock_guard lock(mutex);
  ++statistics.waits;
  return isExiting ? Status() : device.synchronize();
}

void Session::unload(Module &module) {
  std::lock_guard lock(mutex);
  if (module.built && isExiting)
    abandoned.emplace_back(*module.built);
  module.built.reset();
}

void Session::beginExit() {
  std::lock_guard lock(mutex);
  // Nothing is left that could use the result.
  (void)device.synchronize();
  isExiting = true;
}

Statistics Session::getStatistics() {
  std::lock_guard lock(mutex);
  statistics.allocationsLeft = std::ssize(allocations);
  return statistics;
}

} // namespace gpuprim::wrappers
