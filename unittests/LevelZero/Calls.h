// Uses the C interface with handles that release themselves, and with failures
// that throw.
#pragma once

#include "AddBundle.h"
#include "Host.h"

#include "gpuprim-c/Runtime.h"

namespace gpuprim::test_driver {

using runtime::AddBundle;
using Words = std::vector<int32_t>;

struct CallFailure : std::runtime_error {
  explicit CallFailure(gpuprim_status status)
      : std::runtime_error(gpuprim_last_error()), status(status) {}

  gpuprim_status status;
};

void require(gpuprim_status status);

#define EXPECT_FAILURE(statement, expected, text)                              \
  EXPECT_THAT([&] { statement; },                                              \
              testing::Throws<CallFailure>(testing::AllOf(                     \
                  testing::Field(&CallFailure::status, expected),              \
                  testing::Property(&std::exception::what,                     \
                                    testing::HasSubstr(text)))))

using DeviceHandle = std::shared_ptr<gpuprim_device>;
using ExecutableHandle = std::shared_ptr<gpuprim_executable>;

DeviceHandle openDevice(const char *name = "level-zero");
DeviceHandle adopt(const Host &host);
std::string getTarget(const DeviceHandle &device);

ExecutableHandle load(const DeviceHandle &device, std::string_view bundle);
ExecutableHandle load(const DeviceHandle &device, const AddBundle &add = {});
std::string saveKernels(const ExecutableHandle &executable);
void restoreKernels(const ExecutableHandle &executable, std::string_view saved);

/// Makes the function add 14, in two launches with the workspace between them.
void addSecondLaunch(AddBundle &add);

/// The length of the tests' tensors. It ends within a work-group.
constexpr int64_t wordCount = 100;

Words countFrom(int32_t first);
/// The memory is freed with the device.
int32_t *upload(const DeviceHandle &device, const Words &words,
                uint32_t flags = 0);
Words download(const DeviceHandle &device, const int32_t *memory);
inline Words readWords(const int32_t *host) { return {host, host + wordCount}; }

/// A call from one tensor<?xi32> to another.
struct AddCall {
  void enqueue(const ExecutableHandle &executable,
               const gpuprim_queue *queue = nullptr) const;
  void run(const ExecutableHandle &executable) const;
  std::shared_ptr<gpuprim_recording>
  record(const ExecutableHandle &executable) const;

  void *source = nullptr;
  void *target = nullptr;
  void *workspace = nullptr;
  int64_t count = wordCount;
  /// What each buffer is said to hold.
  size_t bytes = count * sizeof(int32_t);
};

/// Starts the driver afresh, and ends by checking for violations and leaks.
/// The members of a derived test are gone by then.
class DriverTest : public testing::Test {
protected:
  DriverTest() { restart(); }
  ~DriverTest() override { expectCleanEnd(); }
};

} // namespace gpuprim::test_driver
