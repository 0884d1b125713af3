// The test driver punishes the mistakes that the other tests rely on it to.

#include "Calls.h"

#include <deque>

namespace gpuprim::test_driver {
namespace {

class HostilityTest : public testing::Test {
protected:
  HostilityTest() : host((restart(), 0)) {}

  void appendFill(ze_command_list_handle_t to, int32_t value,
                  ze_event_handle_t signal = nullptr) {
    require(zeCommandListAppendMemoryFill(
        to, word, &patterns.emplace_back(value), 4, 4, signal, 0, nullptr));
  }

  static void expectViolation(ze_result_t result, const char *text) {
    EXPECT_NE(result, ZE_RESULT_SUCCESS);
    std::vector<std::string> violations = getReport().violations;
    ASSERT_FALSE(violations.empty());
    EXPECT_THAT(violations.back(), testing::HasSubstr(text));
  }

  std::deque<int32_t> patterns;
  Host host;
  ze_command_list_handle_t list = host.makeImmediateList();
  int32_t *word = host.allocateWords(1);
};

TEST_F(HostilityTest, ListsAnNpuFirst) {
  uint32_t count = 1;
  ze_driver_handle_t driver = nullptr;
  ze_device_handle_t first = nullptr;
  require(zeDriverGet(&count, &driver));
  require(zeDeviceGet(driver, &count, &first));
  ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  require(zeDeviceGetProperties(first, &properties));
  EXPECT_EQ(properties.type, ZE_DEVICE_TYPE_VPU);
  EXPECT_EQ(properties.vendorId, 0x8086U);
}

TEST_F(HostilityTest, DefersACopyAndReadsItsSourceLate) {
  int32_t source = 1;
  *word = 0;
  require(zeCommandListAppendMemoryCopy(list, word, &source, 4, nullptr, 0,
                                        nullptr));
  source = 2;
  EXPECT_EQ(*word, 0);
  host.wait(list);
  EXPECT_EQ(*word, 2);
}

TEST_F(HostilityTest, ReordersWhatNoBarrierOrders) {
  appendFill(list, 1);
  appendFill(list, 2);
  host.wait(list);
  EXPECT_EQ(*word, 1);

  appendFill(list, 3);
  require(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
  appendFill(list, 4);
  host.wait(list);
  EXPECT_EQ(*word, 4);
}

TEST_F(HostilityTest, ABarrierWithEventsWaitsForThoseAlone) {
  ze_event_handle_t ready = host.makeEvent();
  require(zeEventHostSignal(ready));
  appendFill(list, 1);
  require(zeCommandListAppendBarrier(list, nullptr, 1, &ready));
  appendFill(list, 2);
  host.wait(list);
  EXPECT_EQ(*word, 1);
}

TEST_F(HostilityTest, RunsOnlyWhatAWaitNeeds) {
  ze_command_list_handle_t other = host.makeImmediateList();
  ze_event_handle_t filled = host.makeEvent();
  appendFill(other, 1);
  appendFill(other, 2, filled);
  require(zeCommandListAppendWaitOnEvents(list, 1, &filled));
  EXPECT_EQ(zeEventQueryStatus(filled), ZE_RESULT_NOT_READY);
  host.wait(list);
  EXPECT_EQ(*word, 2);
  host.wait(other);
  EXPECT_EQ(*word, 1);
}

TEST_F(HostilityTest, RejectsWhatIsInUseOrStale) {
  appendFill(list, 1);
  expectViolation(zeMemFree(host.context, word), "allocation is still in use");
  expectViolation(zeCommandListDestroy(list), "list is still in use");
  host.wait(list);
  expectViolation(zeContextDestroy(host.context), "still has objects");
  require(zeCommandListDestroy(list));
  expectViolation(zeCommandListAppendBarrier(list, nullptr, 0, nullptr),
                  "a stale or unknown command list");
}

TEST_F(HostilityTest, HoldsARegularListToItsLifeCycle) {
  ze_command_list_handle_t regular = host.makeList();
  ze_command_queue_handle_t queue = host.makeQueue();
  auto execute = [&] {
    return zeCommandQueueExecuteCommandLists(queue, 1, &regular, nullptr);
  };
  appendFill(regular, 1);
  expectViolation(execute(), "not closed");
  require(zeCommandListClose(regular));
  require(execute());
  expectViolation(execute(), "still running");
  expectViolation(zeCommandListReset(regular), "still running");
  require(zeCommandQueueSynchronize(queue, UINT64_MAX));
  require(zeMemFree(host.context, word));
  expectViolation(execute(), "needs a destroyed allocation");
}

TEST_F(HostilityTest, EnforcesLimitsAndOwners) {
  ze_device_mem_alloc_desc_t description{
      ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void *memory = nullptr;
  auto allocate = [&](size_t bytes, ze_device_handle_t device) {
    return zeMemAllocDevice(host.context, &description, bytes, 64, device,
                            &memory);
  };
  auto copyTo = [&](void *to, size_t bytes) {
    return zeCommandListAppendMemoryCopy(list, to, word, bytes, nullptr, 0,
                                         nullptr);
  };
  Host other(1);
  expectViolation(allocate(2 << 20, host.device), "above maxMemAllocSize");
  require(allocate(8, other.device));
  expectViolation(copyTo(memory, 4), "on another device");
  expectViolation(copyTo(other.allocateWords(1), 4), "of another context");
  expectViolation(copyTo(host.allocateWords(2), 8), "past its allocation");
  description.stype = {};
  expectViolation(allocate(8, host.device), "wrong stype");
}

} // namespace
} // namespace gpuprim::test_driver
