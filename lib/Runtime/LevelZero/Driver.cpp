// Runs SPIR-V through an immediate Level Zero command list. Commands there only
// begin in order, so a barrier follows each.

#include "LevelZero/Api.h"

namespace gpuprim::runtime::level_zero {
namespace {

constexpr uint64_t waitForever = UINT64_MAX;

struct LevelZeroKernel : Kernel {
  /// Declared first, since a module must outlive its kernels.
  Owned<ze_module_handle_t> module;
  Owned<ze_kernel_handle_t> handle;
};

class LevelZeroDriver : public Driver {
public:
  explicit LevelZeroDriver(const DeviceDetails &details) : details(details) {}

  Status initialize();

  Result<void *> allocate(size_t bytes, MemoryKind kind) override;
  void release(void *memory, MemoryKind) override {
    api.zeMemFree.callUnchecked(context.get(), memory);
  }
  Result<std::optional<MemoryRange>> locate(const void *pointer) override;

  Result<std::unique_ptr<Kernel>> build(const bundle::KernelT &source) override;

  Status enqueueLaunch(const Kernel &kernel, uint32_t groups,
                       std::span<const KernelArgument> arguments) override;
  Status enqueueCopy(void *destination, const void *source,
                     size_t bytes) override {
    GPUPRIM_TRY(api.zeCommandListAppendMemoryCopy(
        list.get(), destination, source, bytes, nullptr, 0, nullptr));
    return appendBarrier();
  }
  Status enqueueFill(void *memory, uint8_t value, size_t bytes) override {
    GPUPRIM_TRY(api.zeCommandListAppendMemoryFill(list.get(), memory, &value, 1,
                                                  bytes, nullptr, 0, nullptr));
    return appendBarrier();
  }
  Status synchronize() override {
    GPUPRIM_TRY(appendBarrier(idle.get()));
    GPUPRIM_TRY(api.zeEventHostSynchronize(idle.get(), waitForever));
    return api.zeEventHostReset(idle.get());
  }

  Result<std::vector<double>> timeRounds(const std::function<Status()> &enqueue,
                                         int rounds) override;

private:
  /// It has no wait events: with any, it would not wait for earlier commands.
  Status appendBarrier(ze_event_handle_t signal = nullptr) {
    return api.zeCommandListAppendBarrier(list.get(), signal, 0, nullptr);
  }
  ze_command_queue_desc_t describeQueue() const {
    return {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
            .ordinal = details.computeOrdinal,
            .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  }
  Status createIdleEvent();
  Status checkSpirvVersion(const std::vector<uint8_t> &binary) const;
  std::string readLog(ze_module_build_log_handle_t log) const;
  Result<Owned<ze_module_handle_t>> buildModule(const bundle::KernelT &source);
  Status appendTimedRound(const std::function<Status()> &enqueue,
                          uint64_t *stamps);
  Result<Owned<ze_command_list_handle_t>>
  record(const std::function<Status()> &enqueue);

  DeviceDetails details;
  Api api;
  Owned<ze_context_handle_t> context;
  Owned<ze_event_pool_handle_t> eventPool;
  Owned<ze_event_handle_t> idle;
  /// Where commands go: the immediate list, except within `record`.
  Owned<ze_command_list_handle_t> list;
};

Status LevelZeroDriver::initialize() {
  ze_context_desc_t contextDescription{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_context_handle_t newContext = nullptr;
  GPUPRIM_TRY(
      api.zeContextCreate(details.driver, &contextDescription, &newContext));
  context = api.zeContextDestroy.own(newContext);

  ze_command_queue_desc_t queueDescription = describeQueue();
  ze_command_list_handle_t newList = nullptr;
  GPUPRIM_TRY(api.zeCommandListCreateImmediate(context.get(), details.device,
                                               &queueDescription, &newList));
  list = api.zeCommandListDestroy.own(newList);
  return createIdleEvent();
}

Status LevelZeroDriver::createIdleEvent() {
  ze_event_pool_desc_t poolDescription{.stype =
                                           ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                       .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                       .count = 1};
  ze_event_pool_handle_t pool = nullptr;
  GPUPRIM_TRY(api.zeEventPoolCreate(context.get(), &poolDescription, 1,
                                    &details.device, &pool));
  eventPool = api.zeEventPoolDestroy.own(pool);

  ze_event_desc_t eventDescription{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                   .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                   .wait = ZE_EVENT_SCOPE_FLAG_HOST};
  ze_event_handle_t event = nullptr;
  GPUPRIM_TRY(api.zeEventCreate(pool, &eventDescription, &event));
  idle = api.zeEventDestroy.own(event);
  return {};
}

Result<void *> LevelZeroDriver::allocate(size_t bytes, MemoryKind kind) {
  ze_relaxed_allocation_limits_exp_desc_t relaxed{
      .stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
      .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  bool isHuge = bytes > details.maxAllocationBytes;
  if (isHuge && !details.canRelaxAllocationLimit)
    return makeError("the driver's limit is ", details.maxAllocationBytes);
  const void *extension = isHuge ? &relaxed : nullptr;

  void *memory = nullptr;
  if (kind == MemoryKind::PinnedHost) {
    ze_host_mem_alloc_desc_t description{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
                                         extension};
    GPUPRIM_TRY(api.zeMemAllocHost(context.get(), &description, bytes,
                                   allocationAlignment, &memory));
    return memory;
  }
  ze_device_mem_alloc_desc_t description{
      ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, extension};
  GPUPRIM_TRY(api.zeMemAllocDevice(context.get(), &description, bytes,
                                   allocationAlignment, details.device,
                                   &memory));
  return memory;
}

Result<std::optional<MemoryRange>>
LevelZeroDriver::locate(const void *pointer) {
  ze_memory_allocation_properties_t properties{
      ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t owner = nullptr;
  GPUPRIM_TRY(
      api.zeMemGetAllocProperties(context.get(), pointer, &properties, &owner));
  if (properties.type == ZE_MEMORY_TYPE_UNKNOWN)
    return {std::nullopt};
  if (properties.type == ZE_MEMORY_TYPE_DEVICE && owner != details.device)
    return makeError("a buffer is in the memory of another device");
  void *base = nullptr;
  size_t bytes = 0;
  GPUPRIM_TRY(api.zeMemGetAddressRange(context.get(), pointer, &base, &bytes));
  MemoryKind kind = properties.type == ZE_MEMORY_TYPE_HOST
                        ? MemoryKind::PinnedHost
                        : MemoryKind::Device;
  return {MemoryRange{kind, reinterpret_cast<uintptr_t>(base), bytes}};
}

Status
LevelZeroDriver::checkSpirvVersion(const std::vector<uint8_t> &binary) const {
  // The header's second word holds 0, minor, major, 0 in its bytes.
  if (binary.size() < 8)
    return makeError("its SPIR-V is cut short");
  int major = binary[6];
  int minor = binary[5];
  if (static_cast<uint32_t>(ZE_MAKE_VERSION(major, minor)) >
      details.spirvVersion)
    return makeError("it is SPIR-V ", major, ".", minor,
                     ", but the driver takes at most ",
                     ZE_MAJOR_VERSION(details.spirvVersion), ".",
                     ZE_MINOR_VERSION(details.spirvVersion));
  return {};
}

std::string LevelZeroDriver::readLog(ze_module_build_log_handle_t log) const {
  size_t size = 0;
  if (!log || !api.zeModuleBuildLogGetString(log, &size, nullptr))
    return {};
  std::vector<char> text(size + 1);
  return api.zeModuleBuildLogGetString(log, &size, text.data()) ? text.data()
                                                                : "";
}

Result<Owned<ze_module_handle_t>>
LevelZeroDriver::buildModule(const bundle::KernelT &source) {
  std::string flags;
  if (source.roundedDivideSqrt)
    flags += " -ze-fp32-correctly-rounded-divide-sqrt";
  if (source.largeBuffers)
    flags += " -ze-opt-greater-than-4GB-buffer-required";
  ze_module_desc_t description{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                               .format = ZE_MODULE_FORMAT_IL_SPIRV,
                               .inputSize = source.binary.size(),
                               .pInputModule = source.binary.data(),
                               .pBuildFlags = flags.c_str()};
  ze_module_handle_t module = nullptr;
  ze_module_build_log_handle_t log = nullptr;
  Status built = api.zeModuleCreate(context.get(), details.device, &description,
                                    &module, &log);
  Owned<ze_module_build_log_handle_t> logOwner =
      api.zeModuleBuildLogDestroy.own(log);
  if (!built)
    return makeError(built.error().message, "\n", readLog(log));
  return api.zeModuleDestroy.own(module);
}

Result<std::unique_ptr<Kernel>>
LevelZeroDriver::build(const bundle::KernelT &source) {
  GPUPRIM_TRY(checkSpirvVersion(source.binary));
  Result<Owned<ze_module_handle_t>> module = buildModule(source);
  GPUPRIM_TRY(module);
  auto kernel = std::make_unique<LevelZeroKernel>();
  kernel->module = std::move(*module);
  ze_kernel_desc_t description{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                               .pKernelName = source.name.c_str()};
  ze_kernel_handle_t handle = nullptr;
  GPUPRIM_TRY(api.zeKernelCreate(kernel->module.get(), &description, &handle));
  kernel->handle = api.zeKernelDestroy.own(handle);
  GPUPRIM_TRY(api.zeKernelSetGroupSize(handle, source.groupSize, 1, 1));

  ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  GPUPRIM_TRY(api.zeKernelGetProperties(handle, &properties));
  if (properties.numKernelArgs != source.arguments.size())
    return makeError("it has ", properties.numKernelArgs,
                     " arguments, but the bundle lists ",
                     source.arguments.size());
  if (properties.maxSubgroupSize != source.subGroupSize)
    return makeError("it needs sub-groups of ", source.subGroupSize,
                     ", but was built for ", properties.maxSubgroupSize);
  return {std::move(kernel)};
}

Status
LevelZeroDriver::enqueueLaunch(const Kernel &kernel, uint32_t groups,
                               std::span<const KernelArgument> arguments) {
  ze_kernel_handle_t handle =
      static_cast<const LevelZeroKernel &>(kernel).handle.get();
  for (uint32_t i = 0; i < arguments.size(); ++i)
    GPUPRIM_TRY(api.zeKernelSetArgumentValue(handle, i, arguments[i].getSize(),
                                             &arguments[i].bits));
  ze_group_count_t grid{groups, 1, 1};
  GPUPRIM_TRY(api.zeCommandListAppendLaunchKernel(list.get(), handle, &grid,
                                                  nullptr, 0, nullptr));
  return appendBarrier();
}

Status LevelZeroDriver::appendTimedRound(const std::function<Status()> &enqueue,
                                         uint64_t *stamps) {
  GPUPRIM_TRY(api.zeCommandListAppendWriteGlobalTimestamp(
      list.get(), &stamps[0], nullptr, 0, nullptr));
  GPUPRIM_TRY(appendBarrier());
  GPUPRIM_TRY(enqueue());
  return api.zeCommandListAppendWriteGlobalTimestamp(list.get(), &stamps[1],
                                                     nullptr, 0, nullptr);
}

Result<Owned<ze_command_list_handle_t>>
LevelZeroDriver::record(const std::function<Status()> &enqueue) {
  ze_command_list_desc_t description{
      .stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
      .commandQueueGroupOrdinal = details.computeOrdinal};
  ze_command_list_handle_t handle = nullptr;
  GPUPRIM_TRY(api.zeCommandListCreate(context.get(), details.device,
                                      &description, &handle));
  Owned<ze_command_list_handle_t> recorded =
      api.zeCommandListDestroy.own(handle);
  list.swap(recorded);
  Status enqueued = enqueue();
  list.swap(recorded);
  GPUPRIM_TRY(enqueued);
  GPUPRIM_TRY(api.zeCommandListClose(handle));
  return recorded;
}

Result<std::vector<double>>
LevelZeroDriver::timeRounds(const std::function<Status()> &enqueue,
                            int rounds) {
  if (details.ticksPerSecond == 0)
    return makeError("the driver does not know the rate of the device's timer");
  Result<void *> memory =
      allocate(2 * sizeof(uint64_t), MemoryKind::PinnedHost);
  GPUPRIM_TRY(memory);
  Owned<void *> memoryOwner(
      *memory, [this](void *owned) { release(owned, MemoryKind::PinnedHost); });
  auto *stamps = static_cast<uint64_t *>(*memory);
  stamps[0] = stamps[1] = 0;
  auto recorded = record([&] { return appendTimedRound(enqueue, stamps); });
  GPUPRIM_TRY(recorded);

  ze_command_queue_desc_t description = describeQueue();
  ze_command_queue_handle_t queue = nullptr;
  GPUPRIM_TRY(api.zeCommandQueueCreate(context.get(), details.device,
                                       &description, &queue));
  Owned<ze_command_queue_handle_t> queueOwner =
      api.zeCommandQueueDestroy.own(queue);
  uint64_t mask = details.timestampBits >= 64
                      ? UINT64_MAX
                      : (uint64_t{1} << details.timestampBits) - 1;
  ze_command_list_handle_t commands = recorded->get();
  std::vector<double> seconds;
  for (int round = 0; round < rounds; ++round) {
    GPUPRIM_TRY(
        api.zeCommandQueueExecuteCommandLists(queue, 1, &commands, nullptr));
    GPUPRIM_TRY(api.zeCommandQueueSynchronize(queue, waitForever));
    seconds.push_back(static_cast<double>((stamps[1] - stamps[0]) & mask) /
                      static_cast<double>(details.ticksPerSecond));
  }
  return seconds;
}

} // namespace

Result<std::unique_ptr<Driver>> openDriver(const DeviceDetails &details) {
  auto driver = std::make_unique<LevelZeroDriver>(details);
  GPUPRIM_TRY(driver->initialize());
  return {std::move(driver)};
}

} // namespace gpuprim::runtime::level_zero
