// Runs SPIR-V through one in-order OpenCL queue, on unified shared memory.

#include "OpenCL/Api.h"

#include <array>
#include <bit>

namespace gpuprim::runtime::opencl {
namespace {

struct OpenClKernel : Kernel {
  Owned<cl_program> program;
  Owned<cl_kernel> handle;
  size_t groupSize = 0;
};

bool usesSubGroups(const bundle::KernelT &source) {
  std::string_view code(reinterpret_cast<const char *>(source.binary.data()),
                        source.binary.size());
  return code.find("SPV_INTEL_subgroups") != std::string_view::npos;
}

class OpenClDriver : public Driver {
public:
  OpenClDriver(const DeviceDetails &details, const DeviceOptions &options)
      : details(details), options(options), api(details.libraryPath),
        memoryApi(api, details.platform) {}

  Status initialize();

  Result<void *> allocate(size_t bytes, MemoryKind kind) override;
  void release(void *memory, MemoryKind) override {
    memoryApi.clMemFreeINTEL.callUnchecked(context.get(), memory);
  }
  Result<std::optional<MemoryRange>> locate(const void *pointer) override;
  bool reachesPlainMemory() const override {
    return details.reachesPlainMemory;
  }

  Result<std::unique_ptr<Kernel>> build(const bundle::KernelT &source) override;

  Status enqueueLaunch(const Kernel &kernel, uint32_t groups,
                       std::span<const KernelArgument> arguments) override;
  Status enqueueCopy(void *destination, const void *source,
                     size_t bytes) override {
    return memoryApi.clEnqueueMemcpyINTEL(queue.get(), CL_FALSE, destination,
                                          source, bytes, 0, nullptr, nullptr);
  }
  Status enqueueFill(void *memory, uint8_t value, size_t bytes) override {
    return memoryApi.clEnqueueMemFillINTEL(queue.get(), memory, &value, 1,
                                           bytes, 0, nullptr, nullptr);
  }
  Status synchronize() override { return api.clFinish(queue.get()); }

  Result<std::vector<double>> timeRounds(const std::function<Status()> &enqueue,
                                         int rounds) override;

private:
  std::string getBuildOptions(const bundle::KernelT &source) const;
  std::string getBuildLog(cl_program program) const;
  Result<Owned<cl_event>> enqueueMarker(cl_event after);
  Result<double> timeRound(const std::function<Status()> &enqueue);

  DeviceDetails details;
  DeviceOptions options;
  Api api;
  MemoryApi memoryApi;
  Owned<cl_context> context;
  Owned<cl_command_queue> queue;
};

Status OpenClDriver::initialize() {
  GPUPRIM_TRY(memoryApi.getStatus());
  std::array<cl_context_properties, 3> platform = {
      CL_CONTEXT_PLATFORM,
      reinterpret_cast<cl_context_properties>(details.platform), 0};
  Result<cl_context> newContext = api.clCreateContext.create(
      platform.data(), 1, &details.device, nullptr, nullptr);
  GPUPRIM_TRY(newContext);
  context = api.clReleaseContext.own(*newContext);

  std::array<cl_queue_properties, 3> profiling = {CL_QUEUE_PROPERTIES,
                                                  CL_QUEUE_PROFILING_ENABLE, 0};
  Result<cl_command_queue> newQueue =
      api.clCreateCommandQueueWithProperties.create(
          context.get(), details.device, profiling.data());
  GPUPRIM_TRY(newQueue);
  queue = api.clReleaseCommandQueue.own(*newQueue);
  return {};
}

Result<void *> OpenClDriver::allocate(size_t bytes, MemoryKind kind) {
  // Intel's GPU driver has this flag, but the Khronos headers lack it.
  constexpr cl_mem_flags allowUnrestrictedSize = 1 << 23;
  std::array<cl_mem_properties_intel, 3> unrestricted = {
      CL_MEM_FLAGS, allowUnrestrictedSize, 0};
  bool isHuge = details.isGpu && bytes > details.maxAllocationBytes;
  const auto *properties = isHuge ? unrestricted.data() : nullptr;

  Result<void *> memory =
      kind == MemoryKind::Device
          ? memoryApi.clDeviceMemAllocINTEL.create(context.get(),
                                                   details.device, properties,
                                                   bytes, allocationAlignment)
          : memoryApi.clHostMemAllocINTEL.create(context.get(), properties,
                                                 bytes, allocationAlignment);
  if (memory && !*memory)
    return makeError("out of memory");
  return memory;
}

Result<std::optional<MemoryRange>> OpenClDriver::locate(const void *pointer) {
  auto query = [&](cl_mem_info_intel property, auto &value) {
    return memoryApi.clGetMemAllocInfoINTEL(context.get(), pointer, property,
                                            sizeof(value), &value, nullptr);
  };
  cl_unified_shared_memory_type_intel type = CL_MEM_TYPE_UNKNOWN_INTEL;
  GPUPRIM_TRY(query(CL_MEM_ALLOC_TYPE_INTEL, type));
  if (type == CL_MEM_TYPE_UNKNOWN_INTEL)
    return {std::nullopt};
  MemoryRange range{type == CL_MEM_TYPE_HOST_INTEL ? MemoryKind::PinnedHost
                                                   : MemoryKind::Device};
  GPUPRIM_TRY(query(CL_MEM_ALLOC_BASE_PTR_INTEL, range.base));
  GPUPRIM_TRY(query(CL_MEM_ALLOC_SIZE_INTEL, range.bytes));
  return {range};
}

std::string OpenClDriver::getBuildOptions(const bundle::KernelT &source) const {
  std::string flags;
  if (source.roundedDivideSqrt)
    flags += " -cl-fp32-correctly-rounded-divide-sqrt";
  if (source.largeBuffers && details.isGpu)
    flags += " -cl-intel-greater-than-4GB-buffer-required";
  // Without its optimizer the CPU runtime builds about ten times faster, but
  // gives wrong values in kernels that mix sub-group shuffles and barriers.
  if (options.buildQuickly && !details.isGpu && !usesSubGroups(source))
    flags += " -cl-opt-disable";
  return flags;
}

std::string OpenClDriver::getBuildLog(cl_program program) const {
  auto query = [&](size_t capacity, char *text, size_t *size) {
    return api.clGetProgramBuildInfo(
        program, details.device, CL_PROGRAM_BUILD_LOG, capacity, text, size);
  };
  size_t size = 0;
  if (!query(0, nullptr, &size))
    return {};
  std::vector<char> log(size + 1);
  return query(size, log.data(), nullptr) ? log.data() : "";
}

Result<std::unique_ptr<Kernel>>
OpenClDriver::build(const bundle::KernelT &source) {
  auto kernel = std::make_unique<OpenClKernel>();
  kernel->groupSize = source.groupSize;
  Result<cl_program> program = api.clCreateProgramWithIL.create(
      context.get(), source.binary.data(), source.binary.size());
  GPUPRIM_TRY(program);
  kernel->program = api.clReleaseProgram.own(*program);

  Status built =
      api.clBuildProgram(*program, 1, &details.device,
                         getBuildOptions(source).c_str(), nullptr, nullptr);
  if (!built)
    return makeError(built.error().message, "\n", getBuildLog(*program));
  Result<cl_kernel> handle =
      api.clCreateKernel.create(*program, source.name.c_str());
  GPUPRIM_TRY(handle);
  kernel->handle = api.clReleaseKernel.own(*handle);
  return {std::move(kernel)};
}

Status OpenClDriver::enqueueLaunch(const Kernel &kernel, uint32_t groups,
                                   std::span<const KernelArgument> arguments) {
  const auto &built = static_cast<const OpenClKernel &>(kernel);
  cl_kernel handle = built.handle.get();
  for (cl_uint i = 0; i < arguments.size(); ++i) {
    const KernelArgument &argument = arguments[i];
    GPUPRIM_TRY(argument.kind == bundle::ArgumentKind::Pointer
                    ? memoryApi.clSetKernelArgMemPointerINTEL(
                          handle, i, std::bit_cast<void *>(argument.bits))
                    : api.clSetKernelArg(handle, i, argument.getSize(),
                                         &argument.bits));
  }
  size_t workItems = groups * built.groupSize;
  return api.clEnqueueNDRangeKernel(queue.get(), handle, 1, nullptr, &workItems,
                                    &built.groupSize, 0, nullptr, nullptr);
}

Result<Owned<cl_event>> OpenClDriver::enqueueMarker(cl_event after) {
  cl_event marker = nullptr;
  GPUPRIM_TRY(api.clEnqueueMarkerWithWaitList(queue.get(), 1, &after, &marker));
  return api.clReleaseEvent.own(marker);
}

Result<double> OpenClDriver::timeRound(const std::function<Status()> &enqueue) {
  // The gate holds the queue back until the whole round is in it.
  Result<cl_event> gate = api.clCreateUserEvent.create(context.get());
  GPUPRIM_TRY(gate);
  Owned<cl_event> gateOwner = api.clReleaseEvent.own(*gate);
  Result<Owned<cl_event>> start = enqueueMarker(*gate);
  Status enqueued = enqueue();
  Result<Owned<cl_event>> end = enqueueMarker(*gate);
  GPUPRIM_TRY(api.clSetUserEventStatus(*gate, CL_COMPLETE));
  GPUPRIM_TRY(synchronize());
  GPUPRIM_TRY(start);
  GPUPRIM_TRY(enqueued);
  GPUPRIM_TRY(end);

  auto readTime = [&](const Owned<cl_event> &event, cl_ulong &nanoseconds) {
    return api.clGetEventProfilingInfo(event.get(), CL_PROFILING_COMMAND_END,
                                       sizeof(nanoseconds), &nanoseconds,
                                       nullptr);
  };
  cl_ulong startTime = 0;
  cl_ulong endTime = 0;
  GPUPRIM_TRY(readTime(*start, startTime));
  GPUPRIM_TRY(readTime(*end, endTime));
  return static_cast<double>(endTime - startTime) * 1e-9;
}

Result<std::vector<double>>
OpenClDriver::timeRounds(const std::function<Status()> &enqueue, int rounds) {
  std::vector<double> seconds;
  for (int round = 0; round < rounds; ++round) {
    Result<double> elapsed = timeRound(enqueue);
    GPUPRIM_TRY(elapsed);
    seconds.push_back(*elapsed);
  }
  return seconds;
}

} // namespace

Result<std::unique_ptr<Driver>> openDriver(const DeviceDetails &details,
                                           const DeviceOptions &options) {
  auto driver = std::make_unique<OpenClDriver>(details, options);
  GPUPRIM_TRY(driver->initialize());
  return {std::move(driver)};
}

} // namespace gpuprim::runtime::opencl
