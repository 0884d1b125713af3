// Calls run on the caller's context, lists, events and memory, in order with
// the caller's own commands, and with no copy, wait or allocation.

#include "Calls.h"

namespace gpuprim::test_driver {
namespace {

class AdoptionTest : public DriverTest {
protected:
  AdoptionTest() {
    addSecondLaunch(add);
    executable = load(device, add);
    std::ranges::fill_n(source, wordCount, 0);
    std::ranges::fill_n(target, wordCount, 0);
  }

  void appendCopy(ze_command_list_handle_t to, int32_t *destination,
                  const int32_t *from, ze_event_handle_t signal = nullptr) {
    require(zeCommandListAppendMemoryCopy(to, destination, from, call.bytes,
                                          signal, 0, nullptr));
  }

  Host host{1};
  ze_command_list_handle_t list = host.makeImmediateList();
  gpuprim_queue queue{sizeof(queue), list};
  int32_t *source = host.allocate(wordCount);
  int32_t *target = host.allocate(wordCount);
  AddCall call{source, target, host.allocate(wordCount)};
  const Words input = countFrom(1);
  Words output = Words(wordCount);
  AddBundle add;
  DeviceHandle device = adopt(host);
  ExecutableHandle executable;
};

TEST_F(AdoptionTest, RunsBetweenTheCallersCommands) {
  EXPECT_EQ(getTarget(device), "xe-lp");
  appendCopy(list, source, input.data());
  call.enqueue(executable, &queue);
  appendCopy(list, output.data(), target);
  EXPECT_EQ(getReport().finishedLaunches, 0);
  host.wait(list);
  EXPECT_EQ(output, countFrom(15));
}

TEST_F(AdoptionTest, WaitsForEventsAndSignalsAfterTheLastLaunch) {
  for (uint32_t flags : {0U, GPUPRIM_QUEUE_UNORDERED}) {
    Words words = countFrom(flags);
    ze_event_handle_t ready = host.makeEvent();
    ze_event_handle_t done = host.makeEvent();
    appendCopy(host.makeImmediateList(), source, words.data(), ready);
    void *wait = ready;
    queue = {sizeof(queue), list, 1, &wait, done, flags};
    call.enqueue(executable, &queue);
    require(zeEventHostSynchronize(done, UINT64_MAX));
    EXPECT_EQ(readWords(target), countFrom(flags + 14));
    host.wait(list);
  }
}

TEST_F(AdoptionTest, FollowsEarlierCommandsEvenIfItHasEvents) {
  ze_event_handle_t ready = host.makeEvent();
  void *wait = ready;
  queue = {sizeof(queue), list, 1, &wait};
  appendCopy(list, source, input.data());
  // This would never return if it waited.
  call.enqueue(executable, &queue);
  require(zeEventHostSignal(ready));
  host.wait(list);
  EXPECT_EQ(readWords(target), countFrom(15));
}

TEST_F(AdoptionTest, PassesEventsOnThroughAnEmptyCall) {
  ze_event_handle_t ready = host.makeEvent();
  ze_event_handle_t done = host.makeEvent();
  appendCopy(host.makeImmediateList(), source, input.data(), ready);
  appendCopy(list, target, input.data());
  void *wait = ready;
  queue = {sizeof(queue), list, 1, &wait, done};
  call.count = 0;
  call.enqueue(executable, &queue);
  require(zeEventHostSynchronize(done, UINT64_MAX));
  EXPECT_EQ(readWords(source), input);
  EXPECT_EQ(readWords(target), input);
  host.wait(list);
}

TEST_F(AdoptionTest, FillsARegularListThatRunsManyTimes) {
  ze_command_list_handle_t regular = host.makeList();
  queue.handle = regular;
  call.enqueue(executable, &queue);
  appendCopy(regular, source, target);
  require(zeCommandListClose(regular));
  for (int32_t expected : {14, 28}) {
    host.execute(regular);
    EXPECT_EQ(readWords(source), Words(wordCount, expected));
  }
}

TEST_F(AdoptionTest, ReplaysOnTheRecordedBuffersAmongOtherCalls) {
  std::shared_ptr<gpuprim_recording> recording = call.record(executable);
  EXPECT_EQ(getReport().appendedLaunches, 0);
  appendCopy(list, source, input.data());
  require(gpuprim_replay(recording.get(), &queue));
  AddCall{target, source, call.workspace}.enqueue(executable, &queue);
  require(gpuprim_replay(recording.get(), &queue));
  host.wait(list);
  EXPECT_EQ(readWords(target), countFrom(43));
}

using WarmCallTest = DriverTest;

TEST_F(WarmCallTest, OnlyLooksAtPointersAndAppends) {
  restart({.logsCalls = true});
  Host host;
  ze_command_list_handle_t list = host.makeImmediateList();
  gpuprim_queue queue{sizeof(queue), list};
  AddCall call{host.allocate(wordCount), host.allocate(wordCount)};
  ExecutableHandle executable = load(adopt(host));
  require(gpuprim_executable_build(executable.get()));

  size_t before = getReport().calls.size();
  call.enqueue(executable, &queue);
  std::vector<std::string> calls = getReport().calls;
  calls.erase(calls.begin(), calls.begin() + before);
  EXPECT_THAT(calls, testing::Each(testing::MatchesRegex(
                         "zeMemGet.*|zeKernelSetArgumentValue|"
                         "zeCommandListAppend(Barrier|LaunchKernel)")));
  host.wait(list);
  EXPECT_EQ(getReport().finishedLaunches, 1);
}

} // namespace
} // namespace gpuprim::test_driver
