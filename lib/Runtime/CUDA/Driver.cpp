// Runs PTX on one stream of a device's primary context.

#include "CUDA/Api.h"

#include <array>
#include <bit>

namespace gpuprim::runtime::cuda {
namespace {

Address toAddress(const void *pointer) {
  return reinterpret_cast<Address>(pointer);
}

/// Makes a context current, and then gives the thread its own back. If that
/// fails, so do the calls within the scope.
class ContextScope {
public:
  ContextScope(const Api &api, Context context)
      : api(api), isPushed(api.cuCtxPushCurrent(context)) {}
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;
  ~ContextScope() {
    Context popped = nullptr;
    if (isPushed)
      api.cuCtxPopCurrent.callUnchecked(&popped);
  }

private:
  const Api &api;
  bool isPushed;
};

struct CudaKernel : Kernel {
  Owned<Module> module;
  FunctionHandle function = nullptr;
  unsigned groupSize = 0;
};

class CudaDriver : public Driver {
public:
  Status initialize(DeviceHandle device);

  Result<void *> allocate(size_t bytes, MemoryKind kind) override;
  void release(void *memory, MemoryKind kind) override;
  Result<std::optional<MemoryRange>> locate(const void *pointer) override;

  Result<std::unique_ptr<Kernel>> build(const bundle::KernelT &source) override;

  Status enqueueLaunch(const Kernel &kernel, uint32_t groups,
                       std::span<const KernelArgument> arguments) override;
  Status enqueueCopy(void *destination, const void *source,
                     size_t bytes) override {
    ContextScope scope = enter();
    return api.cuMemcpyAsync(toAddress(destination), toAddress(source), bytes,
                             stream.get());
  }
  Status enqueueFill(void *memory, uint8_t value, size_t bytes) override {
    ContextScope scope = enter();
    return api.cuMemsetD8Async(toAddress(memory), value, bytes, stream.get());
  }
  Status synchronize() override {
    ContextScope scope = enter();
    return api.cuStreamSynchronize(stream.get());
  }

  Result<std::vector<double>> timeRounds(const std::function<Status()> &enqueue,
                                         int rounds) override;

private:
  ContextScope enter() const { return {api, context.get()}; }

  /// As Entry::own, for a handle that outlives the current scope.
  template <typename Handle>
  Owned<Handle> ownInContext(Handle handle,
                             const Entry<Code(Handle)> &destroy) const {
    return {handle, [this, &destroy](Handle owned) {
              ContextScope scope = enter();
              destroy.callUnchecked(owned);
            }};
  }

  Result<Owned<GraphExec>> capture(const std::function<Status()> &enqueue);

  Api api;
  Owned<Context> context;
  Owned<Stream> stream;
};

Status CudaDriver::initialize(DeviceHandle device) {
  Context primary = nullptr;
  GPUPRIM_TRY(api.cuDevicePrimaryCtxRetain(&primary, device));
  context = {primary, [this, device](Context) {
               api.cuDevicePrimaryCtxRelease.callUnchecked(device);
             }};
  ContextScope scope = enter();
  Stream newStream = nullptr;
  GPUPRIM_TRY(api.cuStreamCreate(&newStream, streamNonBlocking));
  stream = ownInContext(newStream, api.cuStreamDestroy);
  return {};
}

Result<void *> CudaDriver::allocate(size_t bytes, MemoryKind kind) {
  ContextScope scope = enter();
  if (kind == MemoryKind::PinnedHost) {
    // Addresses are unified, so kernels take the host's pointer as it is.
    void *memory = nullptr;
    GPUPRIM_TRY(api.cuMemHostAlloc(&memory, bytes, hostAllocDeviceMap));
    return memory;
  }
  Address address = 0;
  GPUPRIM_TRY(api.cuMemAlloc(&address, bytes));
  return std::bit_cast<void *>(address);
}

void CudaDriver::release(void *memory, MemoryKind kind) {
  ContextScope scope = enter();
  if (kind == MemoryKind::PinnedHost)
    api.cuMemFreeHost.callUnchecked(memory);
  else
    api.cuMemFree.callUnchecked(toAddress(memory));
}

Result<std::optional<MemoryRange>> CudaDriver::locate(const void *pointer) {
  ContextScope scope = enter();
  MemoryType type = MemoryType::Unknown;
  MemoryRange range{};
  std::array attributes = {PointerAttribute::MemoryType,
                           PointerAttribute::RangeStart,
                           PointerAttribute::RangeSize};
  std::array<void *, 3> answers = {&type, &range.base, &range.bytes};
  // Unlike the call for one attribute, this one accepts plain host memory.
  GPUPRIM_TRY(api.cuPointerGetAttributes(attributes.size(), attributes.data(),
                                         answers.data(), toAddress(pointer)));
  if (type == MemoryType::Unknown)
    return {std::nullopt};
  range.kind =
      type == MemoryType::Host ? MemoryKind::PinnedHost : MemoryKind::Device;
  return {range};
}

Result<std::unique_ptr<Kernel>>
CudaDriver::build(const bundle::KernelT &source) {
  ContextScope scope = enter();
  std::string ptx(source.binary.begin(), source.binary.end());
  std::vector<char> log(size_t{1} << 14);
  std::array options = {JitOption::ErrorLog, JitOption::ErrorLogSize};
  std::array<void *, 2> values = {log.data(),
                                  std::bit_cast<void *>(log.size() - 1)};
  Module module = nullptr;
  Status loaded = api.cuModuleLoadDataEx(&module, ptx.c_str(), options.size(),
                                         options.data(), values.data());
  if (!loaded)
    return makeError(loaded.error().message, "\n", log.data());

  auto kernel = std::make_unique<CudaKernel>();
  kernel->module = ownInContext(module, api.cuModuleUnload);
  kernel->groupSize = source.groupSize;
  GPUPRIM_TRY(
      api.cuModuleGetFunction(&kernel->function, module, source.name.c_str()));
  return {std::move(kernel)};
}

Status CudaDriver::enqueueLaunch(const Kernel &kernel, uint32_t groups,
                                 std::span<const KernelArgument> arguments) {
  const auto &built = static_cast<const CudaKernel &>(kernel);
  std::vector<void *> parameters;
  parameters.reserve(arguments.size());
  for (const KernelArgument &argument : arguments)
    parameters.push_back(const_cast<uint64_t *>(&argument.bits));
  ContextScope scope = enter();
  return api.cuLaunchKernel(built.function, groups, 1, 1, built.groupSize, 1, 1,
                            /*dynamic shared bytes*/ 0, stream.get(),
                            parameters.data(), nullptr);
}

Result<Owned<GraphExec>>
CudaDriver::capture(const std::function<Status()> &enqueue) {
  GPUPRIM_TRY(api.cuStreamBeginCapture(stream.get(), CaptureMode::ThreadLocal));
  Status enqueued = enqueue();
  Graph graph = nullptr;
  Status ended = api.cuStreamEndCapture(stream.get(), &graph);
  Owned<Graph> graphOwner = api.cuGraphDestroy.own(graph);
  GPUPRIM_TRY(enqueued);
  GPUPRIM_TRY(ended);
  GraphExec executable = nullptr;
  GPUPRIM_TRY(api.cuGraphInstantiateWithFlags(&executable, graph, 0));
  return api.cuGraphExecDestroy.own(executable);
}

Result<std::vector<double>>
CudaDriver::timeRounds(const std::function<Status()> &enqueue, int rounds) {
  ContextScope scope = enter();
  Result<Owned<GraphExec>> graph = capture(enqueue);
  GPUPRIM_TRY(graph);
  std::vector<Owned<Event>> marks;
  for (int i = 0; i <= rounds; ++i) {
    Event event = nullptr;
    GPUPRIM_TRY(api.cuEventCreate(&event, 0));
    marks.push_back(api.cuEventDestroy.own(event));
  }

  // With no wait between rounds, each is submitted while the one before runs.
  GPUPRIM_TRY(api.cuEventRecord(marks[0].get(), stream.get()));
  for (int round = 0; round < rounds; ++round) {
    GPUPRIM_TRY(api.cuGraphLaunch(graph->get(), stream.get()));
    GPUPRIM_TRY(api.cuEventRecord(marks[round + 1].get(), stream.get()));
  }
  GPUPRIM_TRY(synchronize());

  std::vector<double> seconds;
  for (int round = 0; round < rounds; ++round) {
    float milliseconds = 0;
    GPUPRIM_TRY(api.cuEventElapsedTime(&milliseconds, marks[round].get(),
                                       marks[round + 1].get()));
    seconds.push_back(milliseconds * 1e-3);
  }
  return seconds;
}

} // namespace

Result<std::unique_ptr<Driver>> openDriver(DeviceHandle device) {
  auto driver = std::make_unique<CudaDriver>();
  GPUPRIM_TRY(driver->initialize(device));
  return {std::move(driver)};
}

} // namespace gpuprim::runtime::cuda
