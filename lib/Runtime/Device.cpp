// Chooses among the back ends' devices, and guards the calls into their
// drivers.

#include "DeviceState.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace gpuprim::runtime {
namespace {

struct BackEnd {
  std::string_view name;
  Status (*discover)(Discovery &);
};

/// In order of preference. Only OpenCL offers devices other than GPUs.
constexpr std::array<BackEnd, 3> backEnds = {{
    {"level-zero", discoverLevelZeroDevices},
    {"cuda", discoverCudaDevices},
    {"opencl", discoverOpenClDevices},
}};

Discovery discover(const BackEnd &backEnd) {
  Discovery discovery;
  if (Status status = backEnd.discover(discovery); !status)
    discovery.notes.push_back(status.error().message);
  if (discovery.devices.empty() && discovery.notes.empty())
    discovery.notes.emplace_back("no device");
  std::string prefix = std::string(backEnd.name) + ":";
  for (size_t i = 0; i < discovery.devices.size(); ++i)
    discovery.devices[i].info.name = prefix + std::to_string(i);
  for (std::string &note : discovery.notes)
    note.insert(0, prefix + " ");
  return discovery;
}

/// Loads no more drivers than it takes to find the device.
Result<FoundDevice> findDevice(std::string_view name) {
  std::string details;
  for (const BackEnd &backEnd : backEnds) {
    if (!name.empty() && name.substr(0, name.find(':')) != backEnd.name)
      continue;
    Discovery discovery = discover(backEnd);
    for (FoundDevice &device : discovery.devices) {
      if (name.empty() || name == backEnd.name || name == device.info.name)
        return std::move(device);
      details += "\n  " + device.info.name + " is " + device.info.description;
    }
    for (const std::string &note : discovery.notes)
      details += "\n  " + note;
  }
  if (name.empty())
    return makeError("found no device", details);
  if (details.empty())
    details = "; a name starts with level-zero, cuda or opencl";
  return makeError("found no device '", name, "'", details);
}

/// Returns the allocation that holds the bytes, if the driver knows one.
Result<std::optional<MemoryRange>> locateBytes(Driver &driver, const void *data,
                                               int64_t bytes) {
  if (bytes < 0)
    return makeError("a size must not be negative, but is ", bytes);
  if (!data)
    return makeError("a pointer to ", bytes, " bytes is null");
  Result<std::optional<MemoryRange>> range = driver.locate(data);
  if (range && *range && !(*range)->holds(data, bytes))
    return makeError(bytes, " bytes reach past the end of their allocation");
  return range;
}

} // namespace

DeviceList listDevices() {
  DeviceList list;
  for (const BackEnd &backEnd : backEnds) {
    Discovery discovery = discover(backEnd);
    for (FoundDevice &device : discovery.devices)
      list.devices.push_back(std::move(device.info));
    std::ranges::move(discovery.notes, std::back_inserter(list.notes));
  }
  return list;
}

Result<double>
DeviceState::time(int64_t runs,
                  const std::function<Status(int64_t run)> &enqueue) {
  if (runs < 1)
    return makeError("timing needs at least 1 run, but got ", runs);
  constexpr int warmUpRounds = 1;
  constexpr int measuredRounds = 5;
  auto enqueueRound = [&]() -> Status {
    for (int64_t run = 0; run < runs; ++run)
      GPUPRIM_TRY(enqueue(run));
    return {};
  };
  GPUPRIM_TRY(driver->synchronize());
  Result<std::vector<double>> seconds =
      driver->timeRounds(enqueueRound, warmUpRounds + measuredRounds);
  GPUPRIM_TRY(seconds);
  std::span<double> measured = std::span(*seconds).subspan(warmUpRounds);
  std::ranges::sort(measured);
  return measured[measuredRounds / 2] / static_cast<double>(runs);
}

Result<Device> Device::open(std::string_view name,
                            const DeviceOptions &options) {
  Result<FoundDevice> found = findDevice(name);
  GPUPRIM_TRY(found);
  Result<std::unique_ptr<Driver>> driver = found->open(options);
  if (!driver)
    return makeError("cannot open ", found->info.name, ": ",
                     driver.error().message);
  return Device(std::make_shared<DeviceState>(found->info, std::move(*driver)));
}

const DeviceInfo &Device::getInfo() const { return state->info; }

Result<Allocation> Device::allocate(int64_t bytes, MemoryKind kind) const {
  if (bytes < 0)
    return makeError("cannot allocate ", bytes, " bytes");
  Allocation allocation;
  if (bytes == 0)
    return allocation;

  std::lock_guard lock(state->mutex);
  Result<void *> memory = state->driver->allocate(bytes, kind);
  if (!memory)
    return makeError("cannot allocate ", bytes, " bytes on ", state->info.name,
                     ": ", memory.error().message);
  allocation.bytes = bytes;
  allocation.memory.reset(*memory, [state = state, kind](void *memory) {
    std::lock_guard lock(state->mutex);
    // If the wait fails, the device runs nothing any more.
    (void)state->driver->synchronize();
    state->driver->release(memory, kind);
  });
  return allocation;
}

Status Device::copy(void *destination, const void *source,
                    int64_t bytes) const {
  std::lock_guard lock(state->mutex);
  Driver &driver = *state->driver;
  if (bytes != 0) {
    GPUPRIM_TRY(locateBytes(driver, destination, bytes));
    GPUPRIM_TRY(locateBytes(driver, source, bytes));
    GPUPRIM_TRY(driver.enqueueCopy(destination, source, bytes));
  }
  return driver.synchronize();
}

Status Device::fill(Buffer buffer, uint8_t value) const {
  std::lock_guard lock(state->mutex);
  Driver &driver = *state->driver;
  if (buffer.bytes == 0)
    return driver.synchronize();
  Result<std::optional<MemoryRange>> range =
      locateBytes(driver, buffer.data, buffer.bytes);
  GPUPRIM_TRY(range);
  if (*range && (*range)->kind == MemoryKind::Device) {
    GPUPRIM_TRY(driver.enqueueFill(buffer.data, value, buffer.bytes));
    return driver.synchronize();
  }
  GPUPRIM_TRY(driver.synchronize());
  std::memset(buffer.data, value, buffer.bytes);
  return {};
}

Status Device::synchronize() const {
  std::lock_guard lock(state->mutex);
  return state->driver->synchronize();
}

Result<double> Device::timeCopy(const std::vector<Copy> &copies, int64_t bytes,
                                int64_t runs) const {
  if (copies.empty() || bytes == 0)
    return makeError("there is no copy to time");
  std::lock_guard lock(state->mutex);
  for (const Copy &copy : copies) {
    for (const void *data :
         std::array<const void *, 2>{copy.source, copy.destination}) {
      auto range = locateBytes(*state->driver, data, bytes);
      GPUPRIM_TRY(range);
      if (!*range)
        return makeError("a copy of plain host memory cannot be timed");
    }
  }
  return state->time(runs, [&](int64_t run) {
    const Copy &copy = copies[run % copies.size()];
    return state->driver->enqueueCopy(copy.destination, copy.source, bytes);
  });
}

} // namespace gpuprim::runtime
