// Matches a call's buffers with what its function needs, and refuses misfits.
#pragma once

#include "DeviceState.h"
#include "Schedule.h"

namespace gpuprim::runtime {

/// One of the caller's buffers, cut to the bytes that the function uses.
struct BoundBuffer {
  bundle::BufferKind kind;
  size_t index = 0;
  size_t alignment = 1;
  bool isWritten = false;
  /// Whether some of its old bytes are read, or have to be kept.
  bool hasOldValues = false;

  void *data = nullptr;
  size_t bytes = 0;
  /// Whether kernels cannot use it, so that device memory must stand in.
  bool needsStaging = false;

  std::string getName() const;
  uintptr_t getBegin() const { return reinterpret_cast<uintptr_t>(data); }
  uintptr_t getEnd() const { return getBegin() + bytes; }
  bool isAligned() const { return (getBegin() & (alignment - 1)) == 0; }
};

/// How far a Binding looks into where buffers lie.
enum class Scrutiny : uint8_t {
  /// It takes the caller's word, since asking the driver costs about half as
  /// much as a launch.
  Trust,
  /// It asks the driver, and refuses memory that kernels cannot use.
  Ask,
  /// It asks the driver, and marks such memory for staging.
  Stage,
};

/// Serves call after call without allocating.
class Binding {
public:
  Binding(const bundle::FunctionT &function, const DeviceState &device);

  Status checkLists(const gpuprim_call &call) const;
  /// `call` has passed checkLists, and `schedule` has its shapes.
  Status bind(const gpuprim_call &call, const Schedule &schedule,
              Scrutiny scrutiny);

  /// By slot, up to the workspace.
  const std::vector<BoundBuffer> &getBuffers() const { return buffers; }

private:
  Status askDriver(Scrutiny scrutiny);
  Status checkAddresses() const;

  const bundle::FunctionT &function;
  const DeviceState &device;
  std::vector<BoundBuffer> buffers;
  std::vector<size_t> tiedArguments;
  /// The buffers by address, an order that tends to last from call to call.
  std::vector<BoundBuffer *> sorted;
};

} // namespace gpuprim::runtime
