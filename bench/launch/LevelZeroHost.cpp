// A host on the first GPU of the last Level Zero driver.

#include "LevelZeroContext.h"

namespace gpuprim::host {
namespace {

class LevelZeroHost : public Host {
public:
  Handle<gpuprim_device> adopt(uint32_t flags) override {
    return make(gpuprim_device_adopt_level_zero, gpuprim_device_release,
                own.context, own.device, flags);
  }
  void *getQueue() override { return list; }
  void *allocate(size_t bytes, bool isPinnedHost) override {
    return own.allocate(bytes, isPinnedHost);
  }
  void *build(const gpuprim_kernel &kernel) override {
    return own.makeKernel(kernel);
  }

  void launch(std::span<const BareLaunch> launches) override {
    int64_t codes = 0;
    for (const BareLaunch &launch : launches) {
      if (&launch != &launches.front())
        codes |= api.zeCommandListAppendBarrier.callUnchecked(list, nullptr, 0,
                                                              nullptr);
      auto *kernel = static_cast<ze_kernel_handle_t>(launch.kernel);
      for (uint32_t i = 0; i < launch.words.size(); ++i)
        codes |= api.zeKernelSetArgumentValue.callUnchecked(
            kernel, i, launch.getSize(i), &launch.words[i]);
      ze_group_count_t grid{static_cast<uint32_t>(launch.groups), 1, 1};
      codes |= api.zeCommandListAppendLaunchKernel.callUnchecked(
          list, kernel, &grid, nullptr, 0, nullptr);
    }
    check(api.check("a launch", codes));
  }
  void finish() override {
    check(api.zeCommandListClose(list));
    own.execute(list);
    discard();
  }
  void discard() override { check(api.zeCommandListReset(list)); }

  void *closeGate() override { return gate; }
  void openGate() override { check(api.zeEventHostSignal(gate)); }
  void *getSignal() override { return signal; }
  bool isSignalled() override {
    return api.zeEventQueryStatus.callUnchecked(signal) == ZE_RESULT_SUCCESS;
  }

private:
  LevelZeroContext own;
  LevelZeroContext::Api &api = own.api;
  ze_command_list_handle_t list = own.makeList();
  ze_event_handle_t gate = own.makeEvent();
  ze_event_handle_t signal = own.makeEvent();
};

} // namespace

std::unique_ptr<Host> createLevelZeroHost() {
  return std::make_unique<LevelZeroHost>();
}

} // namespace gpuprim::host
