// A host on the first GPU of the last Level Zero driver.

#include "Host.h"
#include "LevelZero/Api.h"

#include <algorithm>

namespace gpuprim::host {
namespace {

using runtime::Entry;
using runtime::Owned;

struct LevelZeroHostApi : runtime::level_zero::Api {
  GPUPRIM_ENTRY(zeCommandListReset);
  GPUPRIM_ENTRY(zeEventHostSignal);
  GPUPRIM_ENTRY(zeEventQueryStatus);
};

class LevelZeroHost : public Host {
public:
  LevelZeroHost() {
    openContext();
    uint32_t ordinal = findComputeOrdinal();
    ze_command_queue_desc_t queueDescription{
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = ordinal};
    queue = create(api.zeCommandQueueCreate, api.zeCommandQueueDestroy,
                   context.get(), device, &queueDescription);
    ze_command_list_desc_t listDescription{
        .stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
        .commandQueueGroupOrdinal = ordinal};
    list = create(api.zeCommandListCreate, api.zeCommandListDestroy,
                  context.get(), device, &listDescription);
    ze_event_pool_desc_t poolDescription{
        .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
        .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
        .count = 2};
    pool = create(api.zeEventPoolCreate, api.zeEventPoolDestroy, context.get(),
                  &poolDescription, 1, &device);
    gate = createEvent(0);
    signal = createEvent(1);
  }
  ~LevelZeroHost() override {
    for (void *memory : allocations)
      api.zeMemFree.callUnchecked(context.get(), memory);
  }

  Handle<gpuprim_device> adopt(uint32_t flags) override {
    return make(gpuprim_device_adopt_level_zero, gpuprim_device_release,
                context.get(), device, flags);
  }
  void *getQueue() override { return list.get(); }

  void *allocate(size_t bytes, bool isPinnedHost) override {
    ze_host_mem_alloc_desc_t onHost{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    ze_device_mem_alloc_desc_t onDevice{
        ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void *memory = nullptr;
    check(isPinnedHost
              ? api.zeMemAllocHost(context.get(), &onHost, bytes, 64, &memory)
              : api.zeMemAllocDevice(context.get(), &onDevice, bytes, 64,
                                     device, &memory));
    return allocations.emplace_back(memory);
  }

  void *build(const gpuprim_kernel &kernel) override {
    ze_module_desc_t code{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                          .format = ZE_MODULE_FORMAT_IL_SPIRV,
                          .inputSize = kernel.code_bytes,
                          .pInputModule =
                              static_cast<const uint8_t *>(kernel.code),
                          .pBuildFlags = kernel.level_zero_build_flags};
    ze_module_handle_t module = nullptr;
    check(api.zeModuleCreate(context.get(), device, &code, &module, nullptr));
    modules.push_back(api.zeModuleDestroy.own(module));
    ze_kernel_desc_t entry{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                           .pKernelName = kernel.name};
    kernels.push_back(
        create(api.zeKernelCreate, api.zeKernelDestroy, module, &entry));
    check(api.zeKernelSetGroupSize(kernels.back().get(), kernel.group_size, 1,
                                   1));
    return kernels.back().get();
  }

  void launch(std::span<const BareLaunch> launches) override {
    int64_t codes = 0;
    for (const BareLaunch &launch : launches) {
      if (&launch != &launches.front())
        codes |= api.zeCommandListAppendBarrier.callUnchecked(
            list.get(), nullptr, 0, nullptr);
      auto *kernel = static_cast<ze_kernel_handle_t>(launch.kernel);
      for (uint32_t i = 0; i < launch.words.size(); ++i)
        codes |= api.zeKernelSetArgumentValue.callUnchecked(
            kernel, i, launch.getSize(i), &launch.words[i]);
      ze_group_count_t grid{static_cast<uint32_t>(launch.groups), 1, 1};
      codes |= api.zeCommandListAppendLaunchKernel.callUnchecked(
          list.get(), kernel, &grid, nullptr, 0, nullptr);
    }
    check(api.check("a launch", codes));
  }
  void finish() override {
    ze_command_list_handle_t commands = list.get();
    check(api.zeCommandListClose(commands));
    check(api.zeCommandQueueExecuteCommandLists(queue.get(), 1, &commands,
                                                nullptr));
    check(api.zeCommandQueueSynchronize(queue.get(), UINT64_MAX));
    discard();
  }
  void discard() override { check(api.zeCommandListReset(list.get())); }

  void *closeGate() override { return gate.get(); }
  void openGate() override { check(api.zeEventHostSignal(gate.get())); }
  void *getSignal() override { return signal.get(); }
  bool isSignalled() override {
    return api.zeEventQueryStatus.callUnchecked(signal.get()) ==
           ZE_RESULT_SUCCESS;
  }

private:
  template <typename Create, typename Made, typename... Arguments>
  static Owned<Made> create(const Create &function,
                            const Entry<ze_result_t(Made)> &destroy,
                            Arguments... arguments) {
    Made made = nullptr;
    check(function(arguments..., &made));
    return destroy.own(made);
  }

  void openContext() {
    check(api.getStatus());
    check(api.zeInit(ZE_INIT_FLAG_GPU_ONLY));
    uint32_t count = 0;
    check(api.zeDriverGet(&count, nullptr));
    std::vector<ze_driver_handle_t> drivers(count);
    check(api.zeDriverGet(&count, drivers.data()));
    ze_driver_handle_t driver = drivers.at(count - 1);
    count = 1;
    check(api.zeDeviceGet(driver, &count, &device));
    ze_context_desc_t description{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    context =
        create(api.zeContextCreate, api.zeContextDestroy, driver, &description);
  }

  uint32_t findComputeOrdinal() {
    uint32_t count = 0;
    check(api.zeDeviceGetCommandQueueGroupProperties(device, &count, nullptr));
    std::vector<ze_command_queue_group_properties_t> groups(
        count, {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES});
    check(api.zeDeviceGetCommandQueueGroupProperties(device, &count,
                                                     groups.data()));
    auto computes = [](const auto &group) {
      return group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
    };
    return std::ranges::find_if(groups, computes) - groups.begin();
  }

  Owned<ze_event_handle_t> createEvent(uint32_t index) {
    ze_event_desc_t description{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                .index = index,
                                .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                .wait = ZE_EVENT_SCOPE_FLAG_HOST};
    return create(api.zeEventCreate, api.zeEventDestroy, pool.get(),
                  &description);
  }

  LevelZeroHostApi api;
  ze_device_handle_t device = nullptr;
  Owned<ze_context_handle_t> context;
  Owned<ze_event_pool_handle_t> pool;
  Owned<ze_event_handle_t> gate;
  Owned<ze_event_handle_t> signal;
  std::vector<Owned<ze_module_handle_t>> modules;
  std::vector<Owned<ze_kernel_handle_t>> kernels;
  Owned<ze_command_queue_handle_t> queue;
  Owned<ze_command_list_handle_t> list;
  std::vector<void *> allocations;
};

} // namespace

std::unique_ptr<Host> createLevelZeroHost() {
  return std::make_unique<LevelZeroHost>();
}

} // namespace gpuprim::host
