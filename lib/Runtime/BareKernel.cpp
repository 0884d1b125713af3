// Builds a kernel that belongs to no function, and checks its launches.

#include "gpuprim/Runtime/BareKernel.h"

#include "DeviceState.h"
#include "Requirements.h"

namespace gpuprim::runtime {

struct BareKernel::State {
  State(const Device &device, std::unique_ptr<Kernel> kernel)
      : device(device), driver(*device.getState().driver),
        kernel(std::move(kernel)) {}
  ~State() { driver.drain(); }

  Device device;
  Driver &driver;
  std::mutex mutex;
  std::unique_ptr<Kernel> kernel;
};

Result<BareKernel> BareKernel::load(const Device &device,
                                    const bundle::KernelT &source) {
  if (source.binary.empty() || source.groupSize == 0)
    return makeError("kernel '", source.name, "' lacks code or a group size");
  GPUPRIM_TRY(checkCapabilities(source, device.getInfo()));
  Result<std::unique_ptr<Kernel>> kernel =
      device.getState().createKernel(source);
  GPUPRIM_TRY(kernel);
  BareKernel loaded;
  loaded.state = std::make_shared<State>(device, std::move(*kernel));
  return loaded;
}

Status BareKernel::launch(int64_t groups,
                          std::span<const uint64_t> arguments) const {
  const bundle::KernelT &source = state->kernel->module->source;
  if (arguments.size() != source.arguments.size())
    return makeError("kernel '", source.name, "' takes ",
                     source.arguments.size(), " arguments, but got ",
                     arguments.size());
  if (groups < 0)
    return makeError("kernel '", source.name, "' cannot have ", groups,
                     " work-groups");
  GPUPRIM_TRY(checkGroups(source, groups));
  if (groups == 0)
    return {};
  Launch launch{state->kernel.get(), static_cast<uint32_t>(groups), arguments};
  std::lock_guard lock(state->mutex);
  return state->driver.submit({&launch, 1}, state->driver.getOwnQueue());
}

} // namespace gpuprim::runtime
