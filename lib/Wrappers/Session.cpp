// Checks what compiled code asks for, and passes it to the device.
#include "Session.h"

#include <algorithm>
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
  if (!memory)
    return {};
  auto entry = allocations.extract(reinterpret_cast<uintptr_t>(memory));
  if (!entry)
    return makeError("gpu.dealloc got memory that gpu.alloc did not give");
  if (!isExiting)
    return std::move(entry.mapped()).free();
  abandoned.emplace_back(entry.mapped());
  return {};
}

std::optional<Session::Place> Session::find(uintptr_t address) const {
  auto next = allocations.upper_bound(address);
  if (next == allocations.begin())
    return std::nullopt;
  const auto &[base, allocation] = *std::prev(next);
  Place place{address - base,
              static_cast<size_t>(allocation.getBuffer().bytes)};
  return place.offset <= place.bytes ? std::optional(place) : std::nullopt;
}

Status Session::copy(void *destination, const void *source, int64_t bytes) {
  std::lock_guard lock(mutex);
  GPUPRIM_TRY(device.copy(destination, source, bytes));
  if (!find(reinterpret_cast<uintptr_t>(source)))
    statistics.bytesUploaded += bytes;
  if (!find(reinterpret_cast<uintptr_t>(destination)))
    statistics.bytesDownloaded += bytes;
  return {};
}

Result<size_t> Session::checkPointers(std::span<uint64_t> pointers) const {
  size_t largest = 0;
  for (size_t i = 0; i < pointers.size(); ++i) {
    // An empty buffer's address is null.
    if (pointers[i] == 0)
      continue;
    // A CPU device could use plain memory, but the program would then fail on
    // a GPU.
    std::optional<Place> place = find(pointers[i]);
    if (!place)
      return makeError("argument ", i, " is not in memory from gpu.alloc");
    if (place->offset == place->bytes)
      pointers[i] = 0;
    largest = std::max(largest, place->bytes);
  }
  return largest;
}

Status Session::launch(Module &module, int64_t groups,
                       std::span<void *const> arguments) {
  const bundle::KernelT &source = *module.source;
  if (arguments.size() != source.arguments.size())
    return makeError("it takes ", source.arguments.size(),
                     " arguments, but got ", arguments.size());
  std::vector<uint64_t> words(arguments.size());
  for (size_t i = 0; i < words.size(); ++i)
    std::memcpy(&words[i], arguments[i], getSize(source.arguments[i]));

  std::lock_guard lock(mutex);
  Result<size_t> largestAllocation =
      checkPointers(std::span(words).first(source.pointerAlignments.size()));
  GPUPRIM_TRY(largestAllocation);
  if (!module.loaded) {
    Result<runtime::BareKernel> kernel =
        runtime::BareKernel::load(device, source);
    GPUPRIM_TRY(kernel);
    module.loaded = *kernel;
  }
  ++statistics.launches;
  return module.loaded->launch(groups, words, *largestAllocation);
}

Status Session::wait() {
  std::lock_guard lock(mutex);
  ++statistics.waits;
  return isExiting ? Status() : device.synchronize();
}

void Session::unload(Module &module) {
  std::lock_guard lock(mutex);
  if (module.loaded && isExiting)
    abandoned.emplace_back(*module.loaded);
  module.loaded.reset();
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
