// Makes Level Zero objects as a careful program would.

#include "Host.h"

#include <array>
#include <cstdlib>
#include <stdexcept>

namespace gpuprim::test_driver {

static constexpr ze_command_queue_desc_t computeQueue{
    .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = computeOrdinal};

void restart(Settings settings) {
  setenv("ZE_ENABLE_ALT_DRIVERS", GPUPRIM_TEST_DRIVER, 0);
  settings.abortsOnViolation = false;
  reset(settings);
}

void expectCleanEnd() {
  Report report = getReport();
  EXPECT_THAT(report.violations, testing::IsEmpty());
  EXPECT_THAT(report.liveObjects, testing::IsEmpty());
}

void require(ze_result_t result) {
  if (result != ZE_RESULT_SUCCESS)
    throw std::runtime_error("Level Zero gave " + std::to_string(result));
}

Host::Host(size_t gpu) {
  require(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  std::array<ze_driver_handle_t, 3> drivers{};
  uint32_t count = drivers.size();
  require(zeDriverGet(&count, drivers.data()));
  std::array<ze_device_handle_t, 2> devices{};
  count = devices.size();
  require(zeDeviceGet(drivers.back(), &count, devices.data()));
  device = devices.at(gpu);
  ze_context_desc_t description{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  require(zeContextCreate(drivers.back(), &description, &context));
  own(context, zeContextDestroy);
}

Host::~Host() {
  for (; !cleanUps.empty(); cleanUps.pop_back())
    cleanUps.back()();
}

ze_command_list_handle_t Host::makeImmediateList() {
  ze_command_list_handle_t list = nullptr;
  require(zeCommandListCreateImmediate(context, device, &computeQueue, &list));
  return own(list, zeCommandListDestroy);
}

ze_command_list_handle_t Host::makeList() {
  ze_command_list_desc_t description{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                     nullptr, computeOrdinal};
  ze_command_list_handle_t list = nullptr;
  require(zeCommandListCreate(context, device, &description, &list));
  return own(list, zeCommandListDestroy);
}

ze_command_queue_handle_t Host::makeQueue() {
  ze_command_queue_handle_t queue = nullptr;
  require(zeCommandQueueCreate(context, device, &computeQueue, &queue));
  return own(queue, zeCommandQueueDestroy);
}

ze_event_handle_t Host::makeEvent() {
  ze_event_pool_desc_t poolDescription{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                       nullptr, ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                       1};
  ze_event_pool_handle_t pool = nullptr;
  require(zeEventPoolCreate(context, &poolDescription, 1, &device, &pool));
  own(pool, zeEventPoolDestroy);
  ze_event_desc_t description{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                              .signal = ZE_EVENT_SCOPE_FLAG_HOST};
  ze_event_handle_t event = nullptr;
  require(zeEventCreate(pool, &description, &event));
  return own(event, zeEventDestroy);
}

int32_t *Host::allocate(size_t words) {
  ze_host_mem_alloc_desc_t description{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void *memory = nullptr;
  require(zeMemAllocHost(context, &description, words * sizeof(int32_t), 64,
                         &memory));
  cleanUps.emplace_back([this, memory] { zeMemFree(context, memory); });
  return static_cast<int32_t *>(memory);
}

void Host::wait(ze_command_list_handle_t list) {
  ze_event_handle_t event = makeEvent();
  require(zeCommandListAppendBarrier(list, event, 0, nullptr));
  require(zeEventHostSynchronize(event, UINT64_MAX));
}

void Host::execute(ze_command_list_handle_t list) {
  ze_command_queue_handle_t queue = makeQueue();
  require(zeCommandQueueExecuteCommandLists(queue, 1, &list, nullptr));
  require(zeCommandQueueSynchronize(queue, UINT64_MAX));
}

} // namespace gpuprim::test_driver
