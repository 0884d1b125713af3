// Guards the calls into an open device's driver.

#include "DeviceState.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace gpuprim::runtime {

/// Returns the allocation that holds the bytes, if the driver knows one.
static Result<std::optional<MemoryRange>>
locateBytes(Driver &driver, const void *data, int64_t bytes) {
  if (bytes < 0)
    return makeError("a size must not be negative, but is ", bytes);
  if (!data)
    return makeError("a pointer to ", bytes, " bytes is null");
  Result<std::optional<MemoryRange>> range = driver.locate(data);
  if (range && *range && !(*range)->holds(data, bytes))
    return makeError(bytes, " bytes reach past the end of their allocation");
  return range;
}

Result<std::unique_ptr<Kernel>>
DeviceState::createKernel(const bundle::KernelT &source) {
  Result<std::shared_ptr<Module>> module = modules.getOrBuild(*driver, source);
  Result<std::unique_ptr<Kernel>> kernel =
      module ? (*module)->createKernel() : module.error();
  if (!kernel)
    return kernel.error().prefixed("cannot build kernel '", source.name, "': ");
  return kernel;
}

Result<Queue> DeviceState::getQueue(const gpuprim_queue *queue) const {
  if (!queue)
    return driver->getOwnQueue();
  // Only CUDA has a default queue.
  if (!queue->handle && info.takesSpirv)
    return makeError("the queue's handle is null");
  if (queue->wait_event_count != 0 && !queue->wait_events)
    return makeError("the queue's wait_events is null");
  std::span waitEvents(queue->wait_events, queue->wait_event_count);
  if (std::ranges::count(waitEvents, nullptr) != 0)
    return makeError("one of the queue's wait_events is null");
  bool isOrdered = !(queue->flags & GPUPRIM_QUEUE_UNORDERED);
  return Queue{queue->handle, waitEvents, queue->signal_event, isOrdered,
               isOrdered};
}

const DeviceInfo &Device::getInfo() const { return state->info; }

Result<Allocation> Device::allocate(int64_t bytes, MemoryKind kind) const {
  if (bytes < 0)
    return makeError("cannot allocate ", bytes, " bytes");
  Allocation allocation;
  if (bytes == 0)
    return allocation;

  Result<void *> memory = state->driver->allocate(bytes, kind);
  if (!memory)
    return memory.error().prefixed("cannot allocate ", bytes, " bytes on ",
                                   state->info.name, ": ");
  allocation.bytes = bytes;
  allocation.memory.reset(*memory, [state = state, kind](void *memory) {
    state->driver->drain();
    state->driver->release(memory, kind);
  });
  return allocation;
}

Status Device::copy(void *destination, const void *source,
                    int64_t bytes) const {
  Driver &driver = *state->driver;
  if (bytes == 0)
    return driver.synchronize();
  GPUPRIM_TRY(locateBytes(driver, destination, bytes));
  GPUPRIM_TRY(locateBytes(driver, source, bytes));
  auto [low, high] = std::minmax({reinterpret_cast<uintptr_t>(destination),
                                  reinterpret_cast<uintptr_t>(source)});
  if (high - low < static_cast<uintptr_t>(bytes))
    return makeError("the source and destination of a copy overlap");
  return driver.finish(
      driver.enqueueCopy(destination, source, bytes, driver.getOwnQueue()));
}

Status Device::fill(Buffer buffer, uint8_t value) const {
  Driver &driver = *state->driver;
  if (buffer.bytes == 0)
    return driver.synchronize();
  Result<std::optional<MemoryRange>> range =
      locateBytes(driver, buffer.data, buffer.bytes);
  GPUPRIM_TRY(range);
  if (*range)
    return driver.finish(driver.enqueueFill(buffer.data, value, buffer.bytes));
  GPUPRIM_TRY(driver.synchronize());
  std::memset(buffer.data, value, buffer.bytes);
  return {};
}

Status Device::synchronize() const { return state->driver->synchronize(); }

Result<double> Device::timeCopy(const std::vector<Copy> &copies, int64_t bytes,
                                int64_t runs) const {
  if (copies.empty() || bytes == 0)
    return makeError("there is no copy to time");
  Driver &driver = *state->driver;
  for (const Copy &copy : copies) {
    for (const void *data :
         std::array<const void *, 2>{copy.source, copy.destination}) {
      auto range = locateBytes(driver, data, bytes);
      GPUPRIM_TRY(range);
      if (!*range)
        return makeError("a copy of plain host memory cannot be timed");
    }
  }
  return driver.time(runs, [&](int64_t run, const Queue &queue) {
    const Copy &copy = copies[run % copies.size()];
    return driver.enqueueCopy(copy.destination, copy.source, bytes, queue);
  });
}

} // namespace gpuprim::runtime
