// Finds the NVIDIA GPUs that can run PTX for sm_90.

#include "CUDA/Api.h"

#include <array>

namespace gpuprim::runtime {
namespace cuda {

static Result<FoundDevice> describeDevice(const Api &api, DeviceHandle device,
                                          Context context) {
  std::array<char, 256> name{};
  GPUPRIM_TRY(api.cuDeviceGetName(name.data(), name.size() - 1, device));
  auto query = [&](DeviceAttribute attribute, int64_t &value) {
    int answer = 0;
    Status status = api.cuDeviceGetAttribute(&answer, attribute, device);
    value = answer;
    return status;
  };

  DeviceInfo info{.name = "cuda",
                  .description = name.data(),
                  .target = "sm_90",
                  .isGpu = true,
                  .takesSpirv = false,
                  .hasF64 = true};
  int64_t generation = 0;
  GPUPRIM_TRY(query(DeviceAttribute::ComputeCapabilityMajor, generation));
  if (generation < 9)
    return makeError(info.description, " is older than sm_90")
        .as(ErrorKind::Unsupported);
  GPUPRIM_TRY(
      query(DeviceAttribute::WarpSize, info.subGroupSizes.emplace_back()));
  GPUPRIM_TRY(query(DeviceAttribute::MaxThreadsPerBlock, info.maxGroupSize));
  GPUPRIM_TRY(query(DeviceAttribute::MaxSharedMemoryPerBlock, info.slmBytes));
  GPUPRIM_TRY(query(DeviceAttribute::L2CacheSize, info.cacheBytes));
  return FoundDevice{std::move(info), [=](const DeviceOptions &) {
                       return openDriver(device, context);
                     }};
}

} // namespace cuda

Result<FoundDevice> describeCudaDevice(void *context) {
  cuda::Api api;
  GPUPRIM_TRY(api.getStatus());
  auto *handle = static_cast<cuda::Context>(context);
  GPUPRIM_TRY(api.cuCtxPushCurrent(handle));
  cuda::DeviceHandle device = 0;
  Status found = api.cuCtxGetDevice(&device);
  api.cuCtxPopCurrent.callUnchecked(&handle);
  GPUPRIM_TRY(found);
  return cuda::describeDevice(api, device, static_cast<cuda::Context>(context));
}

Status discoverCudaDevices(Discovery &discovery) {
  cuda::Api api;
  GPUPRIM_TRY(api.getStatus());
  GPUPRIM_TRY(api.cuInit(0));
  int count = 0;
  GPUPRIM_TRY(api.cuDeviceGetCount(&count));
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cuda::DeviceHandle device = 0;
    GPUPRIM_TRY(api.cuDeviceGet(&device, ordinal));
    Result<FoundDevice> found = cuda::describeDevice(api, device, nullptr);
    if (found)
      discovery.devices.emplace_back(std::move(*found)).number = ordinal;
    else
      discovery.notes.push_back(found.error());
  }
  return {};
}

} // namespace gpuprim::runtime
