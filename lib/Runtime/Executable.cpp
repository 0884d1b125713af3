// Turns a call into launches. All that can be refused is done before the first.

#include "gpuprim/Runtime/Executable.h"

#include "Binding.h"
#include "DeviceState.h"

#include <algorithm>
#include <limits>

namespace gpuprim::runtime {
namespace {

struct PreparedLaunch {
  const Kernel *kernel;
  uint32_t groups;
  std::vector<KernelArgument> arguments;
};

using PreparedLaunches = std::vector<PreparedLaunch>;

/// Device memory that stands in for a buffer of plain host memory.
struct StagedBuffer {
  Allocation allocation;
  BoundBuffer original;
  void *data;
};

Status checkCapabilities(const bundle::KernelT &kernel,
                         const DeviceInfo &device) {
  bool isSpirv = kernel.format == bundle::KernelFormat::Spirv;
  if (isSpirv != device.takesSpirv)
    return makeError("the device does not take ", isSpirv ? "SPIR-V" : "PTX");
  if (kernel.needsF64 && !device.hasF64)
    return makeError("the device has no f64");
  if (std::ranges::count(device.subGroupSizes, kernel.subGroupSize) == 0)
    return makeError("the device has no sub-groups of ", kernel.subGroupSize);
  if (kernel.groupSize > device.maxGroupSize)
    return makeError("a kernel has groups of ", kernel.groupSize,
                     ", but the device allows ", device.maxGroupSize);
  if (kernel.slmBytes > device.slmBytes)
    return makeError("a kernel needs ", kernel.slmBytes,
                     " bytes of shared local memory, but the device has ",
                     device.slmBytes);
  return {};
}

Status checkCapabilities(const bundle::FunctionT &function,
                         const bundle::TargetT &target,
                         const DeviceInfo &device) {
  for (const auto &launch : function.launches)
    GPUPRIM_TRY(checkCapabilities(*target.kernels[launch->kernel], device));
  return {};
}

Status checkGroups(const bundle::KernelT &kernel, int64_t groups) {
  int64_t limit = std::numeric_limits<int32_t>::max();
  // Intel's GPUs count work-items in 32 bits, whatever their driver advertises.
  if (kernel.format == bundle::KernelFormat::Spirv)
    limit = std::numeric_limits<uint32_t>::max() / kernel.groupSize;
  if (groups > limit)
    return makeError("kernel '", kernel.name, "' would have ", groups,
                     " work-groups, but the limit is ", limit);
  return {};
}

Result<KernelArgument> makeScalar(bundle::ArgumentKind kind, int64_t value) {
  if (kind == bundle::ArgumentKind::I32 &&
      (value < std::numeric_limits<int32_t>::min() ||
       value > std::numeric_limits<uint32_t>::max()))
    return makeError("a 32-bit kernel argument cannot hold ", value);
  return KernelArgument{kind, static_cast<uint64_t>(value)};
}

Status enqueue(Driver &driver, const PreparedLaunches &launches) {
  for (const PreparedLaunch &launch : launches)
    GPUPRIM_TRY(
        driver.enqueueLaunch(*launch.kernel, launch.groups, launch.arguments));
  return {};
}

} // namespace

class ExecutableState {
public:
  ExecutableState(const Device &device, DeviceState &shared, Function function,
                  const bundle::TargetT &target,
                  const bundle::FunctionT &definition)
      : device(device), shared(shared), function(std::move(function)),
        target(target), definition(definition), kernels(target.kernels.size()) {
  }
  ~ExecutableState();

  const Function &getFunction() const { return function; }
  Status uploadConstants();
  Status run(const Call &call);
  Result<double> time(const std::vector<Call> &calls, int64_t runs);

private:
  Result<std::vector<StagedBuffer>> stagePlainMemory(Binding &binding);
  Result<const Kernel *> getKernel(uint32_t index);
  Result<KernelArgument> makePointer(const bundle::BufferUse &use,
                                     const Evaluation &evaluation,
                                     const Binding &binding) const;
  Result<std::vector<KernelArgument>>
  makeArguments(const bundle::LaunchT &launch, const Evaluation &evaluation,
                const Binding &binding) const;
  Result<PreparedLaunches> prepare(const Evaluation &evaluation,
                                   const Binding &binding);

  /// `device` keeps `shared` alive, and `function` the two members after it.
  Device device;
  DeviceState &shared;
  Function function;
  const bundle::TargetT &target;
  const bundle::FunctionT &definition;
  std::vector<Allocation> constants;
  std::vector<std::shared_ptr<Kernel>> kernels;
};

ExecutableState::~ExecutableState() {
  std::lock_guard lock(shared.mutex);
  // The kernels may still be running, unless the wait fails.
  (void)shared.driver->synchronize();
  kernels.clear();
}

Status ExecutableState::uploadConstants() {
  for (const auto &constant : definition.constants) {
    auto bytes = static_cast<int64_t>(constant->data.size());
    Result<Allocation> allocation = device.allocate(bytes);
    GPUPRIM_TRY(allocation);
    GPUPRIM_TRY(device.copy(allocation->getBuffer().data, constant->data.data(),
                            bytes));
    constants.push_back(*allocation);
  }
  return {};
}

Result<std::vector<StagedBuffer>>
ExecutableState::stagePlainMemory(Binding &binding) {
  std::vector<StagedBuffer> staged;
  for (BoundBuffer &bound : binding.buffers) {
    if (!bound.isPlainMemory ||
        (shared.driver->reachesPlainMemory() && bound.isAligned()))
      continue;
    // Leave room to meet an alignment above that of allocations.
    size_t space = bound.buffer.bytes + bound.alignment;
    Result<Allocation> allocation = device.allocate(space);
    GPUPRIM_TRY(allocation);
    void *data = allocation->getBuffer().data;
    std::align(bound.alignment, bound.buffer.bytes, data, space);
    if (bound.hasOldValues)
      GPUPRIM_TRY(device.copy(data, bound.buffer.data, bound.buffer.bytes));
    staged.push_back({*allocation, bound, data});
    bound.buffer.data = data;
  }
  return staged;
}

Result<const Kernel *> ExecutableState::getKernel(uint32_t index) {
  if (!kernels[index]) {
    Result<std::shared_ptr<Kernel>> kernel =
        shared.kernels.getOrBuild(*shared.driver, *target.kernels[index]);
    GPUPRIM_TRY(kernel);
    kernels[index] = *kernel;
  }
  return kernels[index].get();
}

Result<KernelArgument>
ExecutableState::makePointer(const bundle::BufferUse &use,
                             const Evaluation &evaluation,
                             const Binding &binding) const {
  Buffer buffer = use.kind() == bundle::BufferKind::Constant
                      ? constants[use.index()].getBuffer()
                      : binding.find(use).buffer;
  Result<int64_t> offset = evaluation.getSize(use.byteOffset());
  GPUPRIM_TRY(offset);
  // An empty buffer is never accessed, and its pointer stays null.
  if (buffer.bytes == 0)
    return KernelArgument{bundle::ArgumentKind::Pointer, 0};
  if (*offset > buffer.bytes)
    return makeError("a launch starts at byte ", *offset, " of a buffer of ",
                     buffer.bytes);
  return KernelArgument{bundle::ArgumentKind::Pointer,
                        reinterpret_cast<uintptr_t>(buffer.data) + *offset};
}

Result<std::vector<KernelArgument>>
ExecutableState::makeArguments(const bundle::LaunchT &launch,
                               const Evaluation &evaluation,
                               const Binding &binding) const {
  const auto &kinds = target.kernels[launch.kernel]->arguments;
  std::vector<KernelArgument> arguments;
  arguments.reserve(kinds.size());
  for (const bundle::BufferUse &use : launch.buffers) {
    Result<KernelArgument> pointer = makePointer(use, evaluation, binding);
    GPUPRIM_TRY(pointer);
    arguments.push_back(*pointer);
  }
  for (uint32_t node : launch.scalars) {
    Result<int64_t> value = evaluation.get(node);
    GPUPRIM_TRY(value);
    Result<KernelArgument> scalar = makeScalar(kinds[arguments.size()], *value);
    GPUPRIM_TRY(scalar);
    arguments.push_back(*scalar);
  }
  return arguments;
}

Result<PreparedLaunches> ExecutableState::prepare(const Evaluation &evaluation,
                                                  const Binding &binding) {
  PreparedLaunches launches;
  for (const auto &launch : definition.launches) {
    Result<int64_t> groups = evaluation.getGroups(*launch);
    GPUPRIM_TRY(groups);
    if (*groups == 0)
      continue;
    GPUPRIM_TRY(checkGroups(*target.kernels[launch->kernel], *groups));
    auto arguments = makeArguments(*launch, evaluation, binding);
    GPUPRIM_TRY(arguments);
    Result<const Kernel *> kernel = getKernel(launch->kernel);
    GPUPRIM_TRY(kernel);
    launches.push_back(
        {*kernel, static_cast<uint32_t>(*groups), std::move(*arguments)});
  }
  return launches;
}

Status ExecutableState::run(const Call &call) {
  Result<Evaluation> evaluation = Evaluation::create(definition, call.shapes);
  GPUPRIM_TRY(evaluation);
  std::lock_guard lock(shared.mutex);
  Driver &driver = *shared.driver;
  Result<Binding> binding = bindBuffers(definition, *evaluation, call, driver);
  GPUPRIM_TRY(binding);
  Result<std::vector<StagedBuffer>> staged = stagePlainMemory(*binding);
  GPUPRIM_TRY(staged);
  Result<PreparedLaunches> launches = prepare(*evaluation, *binding);
  GPUPRIM_TRY(launches);

  Status enqueued = enqueue(driver, *launches);
  // Wait after a failure too: the caller is free to release its own memory.
  if (std::ranges::any_of(binding->buffers, &BoundBuffer::isPlainMemory))
    GPUPRIM_TRY(driver.synchronize());
  GPUPRIM_TRY(enqueued);
  for (const auto &[allocation, original, data] : *staged)
    if (original.isWritten && original.kind != bundle::BufferKind::Workspace)
      GPUPRIM_TRY(
          device.copy(original.buffer.data, data, original.buffer.bytes));
  return {};
}

Result<double> ExecutableState::time(const std::vector<Call> &calls,
                                     int64_t runs) {
  if (calls.empty())
    return makeError("there is no call to time");
  std::lock_guard lock(shared.mutex);
  Driver &driver = *shared.driver;
  std::vector<PreparedLaunches> prepared;
  for (const Call &call : calls) {
    Result<Evaluation> evaluation = Evaluation::create(definition, call.shapes);
    GPUPRIM_TRY(evaluation);
    Result<Binding> binding =
        bindBuffers(definition, *evaluation, call, driver);
    GPUPRIM_TRY(binding);
    if (std::ranges::any_of(binding->buffers, &BoundBuffer::isPlainMemory))
      return makeError("a call on plain host memory cannot be timed");
    Result<PreparedLaunches> launches = prepare(*evaluation, *binding);
    GPUPRIM_TRY(launches);
    prepared.push_back(std::move(*launches));
  }
  return shared.time(runs, [&](int64_t run) {
    return enqueue(driver, prepared[run % prepared.size()]);
  });
}

Result<Executable> Executable::load(const Device &device, const Bundle &bundle,
                                    std::string_view name) {
  const DeviceInfo &info = device.getInfo();
  std::vector<std::string> targets = bundle.getTargets();
  if (auto own = std::ranges::find(targets, info.target); own != targets.end())
    std::rotate(targets.begin(), own, own + 1);

  std::string reasons;
  for (const std::string &target : targets) {
    Result<Function> function = bundle.getFunction(name, target);
    GPUPRIM_TRY(function);
    Status fits =
        checkCapabilities(*function->definition, *function->target, info);
    if (!fits) {
      reasons += "\n  " + target + ": " + fits.error().message;
      continue;
    }
    auto state = std::make_shared<ExecutableState>(device, *device.state,
                                                   *function, *function->target,
                                                   *function->definition);
    GPUPRIM_TRY(state->uploadConstants());
    return Executable(std::move(state));
  }
  return makeError(info.name,
                   " can run none of the bundle's targets; its own is ",
                   info.target, reasons);
}

const Function &Executable::getFunction() const { return state->getFunction(); }

Status Executable::run(const Call &call) const { return state->run(call); }

Result<double> Executable::time(const std::vector<Call> &calls,
                                int64_t runs) const {
  return state->time(calls, runs);
}

} // namespace gpuprim::runtime
