// A program's own use of Level Zero, on the test driver behind the real loader.
#pragma once

#include "TestDriver.h"

#include <gmock/gmock.h>

#include <functional>

namespace gpuprim::test_driver {

/// Resets the driver. It then reports violations, and does not abort on them.
void restart(Settings settings = {});

/// Checks that no rule was broken, and that no object is left.
void expectCleanEnd();

/// Throws unless the call succeeded.
void require(ze_result_t result);

/// A context on one GPU. It destroys what it made, last first, without waiting.
class Host {
public:
  explicit Host(size_t gpu = 0);
  Host(const Host &) = delete;
  Host &operator=(const Host &) = delete;
  ~Host();

  ze_command_list_handle_t makeImmediateList();
  ze_command_list_handle_t makeList();
  ze_command_queue_handle_t makeQueue();
  ze_event_handle_t makeEvent();
  /// Host memory that the device reaches.
  int32_t *allocate(size_t words);

  /// Waits for all that was appended to an immediate list.
  void wait(ze_command_list_handle_t list);
  /// Executes a closed list, and waits.
  void execute(ze_command_list_handle_t list);

  ze_device_handle_t device = nullptr;
  ze_context_handle_t context = nullptr;

private:
  template <typename Handle>
  Handle own(Handle handle, ze_result_t (*destroy)(Handle)) {
    cleanUps.push_back([=] { destroy(handle); });
    return handle;
  }

  std::vector<std::function<void()>> cleanUps;
};

} // namespace gpuprim::test_driver
