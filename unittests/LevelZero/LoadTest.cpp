// The runtime stays right under many threads, many launches and two devices.

#include "Calls.h"
#include "Threads.h"

#include <unistd.h>

#include <fstream>

namespace gpuprim::test_driver {
namespace {

/// Takes every path from a bundle to a value, on buffers of its own.
void exercise(const DeviceHandle &device, const ExecutableHandle &executable,
              int32_t first) {
  int32_t *ping = upload(device, countFrom(first));
  int32_t *pong = upload(device, countFrom(0));
  AddCall there{ping, pong, upload(device, countFrom(0))};
  std::shared_ptr<gpuprim_recording> back =
      AddCall{pong, ping, there.workspace}.record(executable);
  for (int round = 0; round < 3; ++round) {
    there.enqueue(executable);
    require(gpuprim_replay(back.get(), nullptr));
  }
  Words source = download(device, ping);
  Words target(wordCount);
  AddCall{source.data(), target.data()}.run(executable);
  EXPECT_EQ(target, countFrom(first + (7 * 14)));
  for (void *memory : {there.source, there.target, there.workspace})
    require(gpuprim_free(device.get(), memory));
}

class ThreadTest : public DriverTest,
                   public testing::WithParamInterface<const char *> {
protected:
  ThreadTest() {
    restart({.yields = true});
    addSecondLaunch(add);
  }

  AddBundle add;
};

TEST_P(ThreadTest, ShareAnExecutable) {
  DeviceHandle device = openDevice(GetParam());
  ExecutableHandle executable = load(device, add);
  runOnEightThreads(
      [&](int thread) { exercise(device, executable, thread * 1000); });
}

TEST_P(ThreadTest, BuildOnOneDevice) {
  DeviceHandle device = openDevice(GetParam());
  runOnEightThreads([&](int thread) {
    AddBundle own;
    addSecondLaunch(own);
    own.kernel.roundedDivideSqrt = thread % 2;
    ExecutableHandle executable = load(device, own);
    if (thread < 2)
      restoreKernels(executable, saveKernels(load(device, own)));
    exercise(device, executable, thread * 1000);
  });
}

TEST_P(ThreadTest, OpenDevicesOfTheirOwn) {
  runOnEightThreads([&](int thread) {
    DeviceHandle device = openDevice(GetParam());
    exercise(device, load(device, add), thread * 1000);
  });
}

TEST_P(ThreadTest, KeepTheirOwnErrors) {
  runOnEightThreads([&](int thread) {
    std::string name = GetParam() + (":1" + std::to_string(thread));
    EXPECT_FAILURE(openDevice(name.c_str()), GPUPRIM_NOT_FOUND, name);
  });
}

INSTANTIATE_TEST_SUITE_P(Load, ThreadTest,
                         testing::Values("level-zero", "opencl"));

using LoadTest = DriverTest;

TEST_F(LoadTest, ThreadsShareAnExecutableOnTheirOwnLists) {
  restart({.yields = true});
  Host host;
  std::mutex hostMutex;
  ExecutableHandle executable = load(adopt(host));
  runOnEightThreads([&](int thread) {
    std::unique_lock lock(hostMutex);
    ze_command_list_handle_t list = host.makeImmediateList();
    int32_t *words = host.allocateWords();
    AddCall call{words, host.allocateWords()};
    lock.unlock();
    std::ranges::copy(countFrom(thread), words);
    gpuprim_queue queue{sizeof(queue), list};
    for (int round = 0; round < 10; ++round) {
      call.enqueue(executable, &queue);
      std::swap(call.source, call.target);
    }
    lock.lock();
    host.wait(list);
    EXPECT_EQ(readWords(words), countFrom(thread + 70));
  });
}

TEST_F(LoadTest, DevicesWorkSideBySide) {
  struct Lane {
    DeviceHandle device;
    ExecutableHandle executable = load(device);
    int32_t *target = upload(device, countFrom(0));
  };
  std::array<Lane, 3> lanes{{{openDevice("level-zero:0")},
                             {openDevice("level-zero:1")},
                             {openDevice("opencl")}}};
  for (int32_t first = 0; const Lane &lane : lanes)
    AddCall{upload(lane.device, countFrom(first++)), lane.target}.enqueue(
        lane.executable);
  for (int32_t first = 7; const Lane &lane : lanes)
    EXPECT_EQ(download(lane.device, lane.target), countFrom(first++));
}

int64_t getResidentBytes() {
  int64_t size = 0;
  int64_t resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

/// Less than a byte may stay behind for each launch.
void expectFlatMemory(const char *name, int64_t warmUpLaunches) {
  constexpr int64_t launches = 1'000'000;
  constexpr int64_t batch = 1000;
  DeviceHandle device = openDevice(name);
  ExecutableHandle executable = load(device);
  AddCall call{upload(device, countFrom(0)), upload(device, countFrom(0))};
  std::shared_ptr<gpuprim_recording> recording = call.record(executable);
  auto launch = [&](int64_t count) {
    for (int64_t done = 0; done < count; done += 2) {
      call.count = 1 + (done / 2 % wordCount);
      call.enqueue(executable);
      require(gpuprim_replay(recording.get(), nullptr));
      if (done % batch == 0)
        require(gpuprim_synchronize(device.get()));
    }
    require(gpuprim_synchronize(device.get()));
  };
  launch(warmUpLaunches);
  int64_t before = getResidentBytes();
  launch(launches);
  int64_t growth = getResidentBytes() - before;
  testing::Test::RecordProperty("growth", std::to_string(growth));
  EXPECT_GT(before, 0);
  EXPECT_LT(growth, launches);
}

TEST_F(LoadTest, AMillionLaunchesLeaveMemoryFlat) {
  restart({.computes = false});
  expectFlatMemory("level-zero", 20'000);
  EXPECT_GE(getReport().finishedLaunches, 1'000'000);
}

TEST_F(LoadTest, DISABLED_AMillionLaunchesLeaveMemoryFlatOnTheCpu) {
  // On this device the process grows by about 1 MB before it levels off.
  expectFlatMemory("opencl", 1'000'000);
}

} // namespace
} // namespace gpuprim::test_driver
