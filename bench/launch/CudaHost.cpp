// A host on the first CUDA device, in a context that is not its primary one.

#include "CUDA/Api.h"
#include "Host.h"

#include <atomic>
#include <bit>

namespace gpuprim::host {
namespace {

namespace cuda = runtime::cuda;
using runtime::Entry;
using runtime::Owned;

struct CudaHostApi : cuda::Api {
  Entry<int(cuda::Context *, unsigned, cuda::DeviceHandle)> cuCtxCreate{
      *this, "cuCtxCreate_v2"};
  Entry<int(cuda::Context)> cuCtxDestroy{*this, "cuCtxDestroy_v2"};
  Entry<int(cuda::Event)> cuEventQuery{*this, "cuEventQuery"};
  Entry<int(cuda::Stream, void (*)(void *), void *)> cuLaunchHostFunc{
      *this, "cuLaunchHostFunc"};
};

/// Destroying the context frees all that is in it.
class CudaHost : public Host {
public:
  CudaHost() {
    check(api.getStatus());
    check(api.cuInit(0));
    cuda::DeviceHandle device = 0;
    check(api.cuDeviceGet(&device, 0));
    cuda::Context created = nullptr;
    check(api.cuCtxCreate(&created, 0, device));
    context = api.cuCtxDestroy.own(created);
    for (cuda::Stream *each : {&stream, &gateStream})
      check(api.cuStreamCreate(each, cuda::streamNonBlocking));
    for (cuda::Event *each : {&gate, &signal})
      check(api.cuEventCreate(each, 0));
  }

  Handle<gpuprim_device> adopt(uint32_t flags) override {
    return make(gpuprim_device_adopt_cuda, gpuprim_device_release,
                context.get(), flags);
  }
  void *getQueue() override { return stream; }

  void *allocate(size_t bytes, bool isPinnedHost) override {
    void *memory = nullptr;
    cuda::Address address = 0;
    check(isPinnedHost
              ? api.cuMemHostAlloc(&memory, bytes, cuda::hostAllocDeviceMap)
              : api.cuMemAlloc(&address, bytes));
    return isPinnedHost ? memory : std::bit_cast<void *>(address);
  }

  void *build(const gpuprim_kernel &kernel) override {
    std::string ptx(static_cast<const char *>(kernel.code), kernel.code_bytes);
    cuda::ModuleHandle module = nullptr;
    check(api.cuModuleLoadDataEx(&module, ptx.c_str(), 0, nullptr, nullptr));
    cuda::FunctionHandle function = nullptr;
    check(api.cuModuleGetFunction(&function, module, kernel.name));
    return function;
  }

  void launch(std::span<const BareLaunch> launches) override {
    int codes = 0;
    for (const BareLaunch &launch : launches) {
      parameters.clear();
      for (const uint64_t &word : launch.words)
        parameters.push_back(const_cast<uint64_t *>(&word));
      codes |= api.cuLaunchKernel.callUnchecked(
          static_cast<cuda::FunctionHandle>(launch.kernel), launch.groups, 1, 1,
          launch.groupSize, 1, 1, 0, stream, parameters.data(), nullptr);
    }
    check(api.check("a launch", codes));
  }
  void finish() override { check(api.cuStreamSynchronize(stream)); }

  void *closeGate() override {
    auto hold = [](void *flag) {
      static_cast<std::atomic<bool> *>(flag)->wait(false);
    };
    check(api.cuLaunchHostFunc(gateStream, hold, &isGateOpen));
    check(api.cuEventRecord(gate, gateStream));
    return gate;
  }
  void openGate() override {
    isGateOpen = true;
    isGateOpen.notify_all();
  }
  void *getSignal() override { return signal; }
  bool isSignalled() override {
    return api.cuEventQuery.callUnchecked(signal) == 0;
  }

private:
  CudaHostApi api;
  std::atomic<bool> isGateOpen = false;
  Owned<cuda::Context> context;
  cuda::Stream stream = nullptr;
  cuda::Stream gateStream = nullptr;
  cuda::Event gate = nullptr;
  cuda::Event signal = nullptr;
  std::vector<void *> parameters;
};

} // namespace

std::unique_ptr<Host> createCudaHost() { return std::make_unique<CudaHost>(); }

} // namespace gpuprim::host
