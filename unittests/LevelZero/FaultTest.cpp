// Fails each driver call of a full run in turn.

#include "Calls.h"

#include <unistd.h>

#include <optional>

namespace gpuprim::test_driver {
namespace {

/// Uses all of the runtime, and stops at the first failure.
class FullRun {
public:
  explicit FullRun(const std::string &bundle) : bundle(bundle) {}

  std::optional<CallFailure> tryAll() {
    try {
      useOwnQueue();
      useSavedKernels();
      return std::nullopt;
    } catch (const CallFailure &failure) {
      return failure;
    }
  }

  /// How many calls had been logged when gpuprim_free returned.
  size_t endOfFree = 0;

private:
  void useOwnQueue() {
    device = openDevice("level-zero:0");
    EXPECT_EQ(getTarget(device), "xe-hpc");
    built = load(device, bundle);
    int32_t *target =
        upload(device, countFrom(0), GPUPRIM_ALLOCATE_PINNED_HOST);
    AddCall call{upload(device, countFrom(1)), target,
                 upload(device, countFrom(0))};
    call.enqueue(built);
    EXPECT_EQ(download(device, target), countFrom(15));

    recording = call.record(built);
    require(gpuprim_fill(device.get(), call.source, 0, call.bytes));
    require(gpuprim_replay(recording.get(), nullptr));
    require(gpuprim_synchronize(device.get()));
    EXPECT_EQ(readWords(target), Words(wordCount, 14));
    require(gpuprim_replay(recording.get(), nullptr));
    require(gpuprim_free(device.get(), call.workspace));
    endOfFree = getReport().calls.size();
  }

  void useSavedKernels() {
    restored = load(device, bundle);
    restoreKernels(restored, saveKernels(built));
    Words source = countFrom(2);
    Words target(wordCount);
    AddCall{source.data(), target.data()}.run(restored);
    EXPECT_EQ(target, countFrom(16));
    // This is still pending when all is released.
    AddCall{upload(device, source), upload(device, source),
            upload(device, source)}
        .enqueue(restored);
  }

  const std::string &bundle;
  DeviceHandle device;
  ExecutableHandle built, restored;
  std::shared_ptr<gpuprim_recording> recording;
};

struct Fault {
  ze_result_t code;
  const char *name;
  gpuprim_status status;
  /// How many calls in a row fail.
  int64_t length = 1;
};

class FaultTest : public DriverTest {
protected:
  FaultTest() {
    AddBundle add;
    addSecondLaunch(add);
    add.function.constants.push_back(std::make_unique<bundle::ConstantT>());
    add.function.constants[0]->data.resize(8);
    bundle = add.seal();

    // The loader calls the driver by itself in the first zeInit.
    openDevice();
    restart({.logsCalls = true});
    {
      FullRun run(bundle);
      EXPECT_FALSE(run.tryAll());
      endOfFree = run.endOfFree;
      firstOfRelease = getReport().calls.size();
    }
    calls = getReport().calls;
  }

  std::optional<CallFailure> runWith(const Fault &fault, size_t index) {
    restart();
    failCalls(index, fault.code, fault.length);
    std::optional<CallFailure> failure = FullRun(bundle).tryAll();
    failCalls(0, ZE_RESULT_SUCCESS, 0);
    expectCleanEnd();
    return failure;
  }

  /// Only gpuprim_free has a status for a release.
  bool cleansUp(size_t index) const {
    return index >= firstOfRelease || calls[index].ends_with("Destroy") ||
           (calls[index] == "zeMemFree" && index >= endOfFree);
  }

  void failEachCall(const Fault &fault) {
    for (size_t index = 0; index < calls.size() && !HasFailure(); ++index) {
      SCOPED_TRACE(calls[index] + ", call " + std::to_string(index));
      std::optional<CallFailure> failure = runWith(fault, index);
      if (failure)
        EXPECT_EQ(failure->status, fault.status) << failure->what();
      if (!cleansUp(index)) {
        ASSERT_TRUE(failure);
        EXPECT_THAT(
            failure->what(),
            testing::HasSubstr(calls[index] + " failed: " + fault.name));
      }
      if (fault.code == ZE_RESULT_ERROR_DEVICE_LOST)
        expectANewDeviceWorks();
    }
  }

  void expectANewDeviceWorks() {
    Words source = countFrom(0);
    Words target(wordCount);
    AddCall{source.data(), target.data()}.run(load(openDevice(), bundle));
    EXPECT_EQ(target, countFrom(14));
  }

  std::string bundle;
  /// Those of a run without a fault.
  std::vector<std::string> calls;
  size_t endOfFree = 0;
  size_t firstOfRelease = 0;
};

#define FAULT(code, ...)                                                       \
  Fault { code, #code, __VA_ARGS__ }

TEST_F(FaultTest, OutOfMemory) {
  RecordProperty("calls", std::to_string(calls.size()));
  failEachCall(
      FAULT(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, GPUPRIM_OUT_OF_MEMORY));
}

TEST_F(FaultTest, OutOfMemoryThriceInARow) {
  failEachCall(
      FAULT(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, GPUPRIM_OUT_OF_MEMORY, 3));
}

TEST_F(FaultTest, DeviceLost) {
  failEachCall(FAULT(ZE_RESULT_ERROR_DEVICE_LOST, GPUPRIM_DEVICE_LOST));
}

TEST_F(FaultTest, BuildFailure) {
  int builds = 0;
  for (size_t index = 0; index < calls.size(); ++index) {
    if (calls[index] != "zeModuleCreate")
      continue;
    std::optional<CallFailure> failure =
        runWith({ZE_RESULT_ERROR_MODULE_BUILD_FAILURE}, index);
    ASSERT_TRUE(failure);
    // The second module comes from saved kernels.
    EXPECT_EQ(failure->status,
              ++builds == 1 ? GPUPRIM_BUILD_FAILED : GPUPRIM_STALE);
    EXPECT_THAT(failure->what(),
                testing::EndsWith(
                    std::string("zeModuleCreate failed: "
                                "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE\n") +
                    injectedBuildLog));
  }
  EXPECT_EQ(builds, 2);
}

TEST_F(FaultTest, NoOtherDeviceStandsInForOneThatFailed) {
  for (const char *name : {"level-zero:0", ""}) {
    for (ze_result_t code :
         {ZE_RESULT_ERROR_UNKNOWN, ZE_RESULT_ERROR_UNINITIALIZED,
          ZE_RESULT_ERROR_UNSUPPORTED_FEATURE}) {
      for (size_t index = 0; calls[index] != "zeDeviceGetStatus"; ++index) {
        restart();
        failCalls(index, code);
        EXPECT_THAT([&] { openDevice(name); },
                    testing::ThrowsMessage<CallFailure>(
                        testing::HasSubstr(calls[index] + " failed")));
      }
    }
  }
}

TEST_F(FaultTest, AListKeepsItsNamesDespiteAFailure) {
  for (size_t index = 0; calls[index] != "zeDeviceGetStatus"; ++index) {
    restart();
    failCalls(index, ZE_RESULT_ERROR_UNKNOWN);
    runtime::DeviceList list = runtime::listDevices();
    ASSERT_FALSE(list.devices.empty());
    EXPECT_EQ(list.devices[0].name, "level-zero:0") << index;
    EXPECT_EQ(list.devices[0].target, "xe-hpc") << index;
  }
}

TEST_F(FaultTest, ADeviceStillWorksAfterRunningOutOfMemory) {
  DeviceHandle device = openDevice();
  int32_t *target = upload(device, countFrom(0), GPUPRIM_ALLOCATE_PINNED_HOST);
  AddCall call{upload(device, countFrom(0)), target,
               upload(device, countFrom(0))};
  auto attempt = [&](const ExecutableHandle &executable, int32_t first) {
    require(gpuprim_copy(device.get(), call.source, countFrom(first).data(),
                         call.bytes));
    call.enqueue(executable);
    require(gpuprim_synchronize(device.get()));
    EXPECT_EQ(readWords(target), countFrom(first + 14));
  };
  for (int32_t skipped = 0;; ++skipped) {
    ExecutableHandle executable = load(device, bundle);
    failCalls(skipped, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
    try {
      attempt(executable, -skipped);
      if (getReport().faultsLeft != 0)
        break;
    } catch (const CallFailure &failure) {
      ASSERT_EQ(failure.status, GPUPRIM_OUT_OF_MEMORY) << failure.what();
    }
    attempt(executable, skipped + 1);
  }
}

TEST_F(FaultTest, FreesNothingUntilAWaitSucceeds) {
  DeviceHandle device = openDevice();
  ExecutableHandle executable = load(device, bundle);
  int32_t *target = upload(device, countFrom(0));
  AddCall call{upload(device, countFrom(1)), target,
               upload(device, countFrom(0))};
  std::shared_ptr<gpuprim_recording> recording = call.record(executable);
  call.enqueue(executable);
  require(gpuprim_replay(recording.get(), nullptr));
  size_t objects = getReport().liveObjects.size();

  failCalls(0, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, INT64_MAX);
  EXPECT_FAILURE(require(gpuprim_free(device.get(), call.source)),
                 GPUPRIM_OUT_OF_MEMORY, "zeEventHostReset failed");
  recording = nullptr;
  executable = nullptr;
  EXPECT_EQ(getReport().liveObjects.size(), objects);

  failCalls(0, ZE_RESULT_SUCCESS, 0);
  EXPECT_EQ(download(device, target), countFrom(15));
  // Three kernels, the constant and the source.
  EXPECT_EQ(getReport().liveObjects.size(), objects - 5);
}

TEST_F(FaultTest, TimingSurvivesEachRunOfFailures) {
  using runtime::must;
  for (int64_t skipped = 0;; ++skipped) {
    restart({.computes = false});
    {
      runtime::Device device = must(runtime::Device::open("level-zero"));
      runtime::Allocation memory = must(device.allocate(128));
      runtime::Buffer buffer = memory.getBuffer();
      failCalls(skipped, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, INT64_MAX);
      (void)device.timeCopy({{buffer.data, buffer.slice(64, 64).data}}, 64, 2);
      bool hasFailed = getReport().faultsLeft != INT64_MAX;
      memory = {};
      failCalls(0, ZE_RESULT_SUCCESS, 0);
      if (!hasFailed)
        break;
    }
    expectCleanEnd();
  }
}

using EndlessFaultDeathTest = DriverTest;

// In a child process, since the leak is the point.
TEST_F(EndlessFaultDeathTest, LeaksOnlyWhatMayStillBeInUse) {
  restart({.computes = false});
  auto release = [](bool isBusy) {
    {
      DeviceHandle device = openDevice();
      ExecutableHandle executable = load(device);
      AddCall call{upload(device, countFrom(0)), upload(device, countFrom(0))};
      if (isBusy)
        call.enqueue(executable);
      failCalls(0, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, INT64_MAX);
    }
    Report report = getReport();
    _exit(!report.violations.empty() || report.liveObjects.empty() == isBusy);
  };
  EXPECT_EXIT(release(false), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(release(true), testing::ExitedWithCode(0), "");
}

TEST_F(FaultTest, AdoptionFailsCleanly) {
  for (int64_t skipped = 0;; ++skipped) {
    Host host;
    failCalls(skipped, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
    gpuprim_device *device = nullptr;
    gpuprim_status status =
        gpuprim_device_adopt_level_zero(host.context, host.device, 0, &device);
    bool hasFailed = getReport().faultsLeft == 0;
    EXPECT_EQ(status, hasFailed ? GPUPRIM_OUT_OF_MEMORY : GPUPRIM_OK);
    EXPECT_EQ(device == nullptr, hasFailed);
    gpuprim_device_release(device);
    if (!hasFailed)
      break;
  }
}

} // namespace
} // namespace gpuprim::test_driver
