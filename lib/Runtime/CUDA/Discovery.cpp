// Finds the NVIDIA GPUs that can run PTX for sm_90.

#include "CUDA/Api.h"

#include <array>

namespace gpuprim::runtime {
namespace cuda {

static Status addDevice(const Api &api, int ordinal, Discovery &discovery) {
  DeviceHandle device = 0;
  GPUPRIM_TRY(api.cuDeviceGet(&device, ordinal));
  std::array<char, 256> name{};
  GPUPRIM_TRY(api.cuDeviceGetName(name.data(), name.size() - 1, device));
  auto query = [&](DeviceAttribute attribute, int64_t &value) {
    int answer = 0;
    Status status = api.cuDeviceGetAttribute(&answer, attribute, device);
    value = answer;
    return status;
  };

  DeviceInfo info{.description = name.data(),
                  .target = "sm_90",
                  .isGpu = true,
                  .takesSpirv = false,
                  .hasF64 = true};
  int64_t generation = 0;
  GPUPRIM_TRY(query(DeviceAttribute::ComputeCapabilityMajor, generation));
  if (generation < 9) {
    discovery.notes.push_back(info.description + " is older than sm_90");
    return {};
  }
  GPUPRIM_TRY(
      query(DeviceAttribute::WarpSize, info.subGroupSizes.emplace_back()));
  GPUPRIM_TRY(query(DeviceAttribute::MaxThreadsPerBlock, info.maxGroupSize));
  GPUPRIM_TRY(query(DeviceAttribute::MaxSharedMemoryPerBlock, info.slmBytes));
  GPUPRIM_TRY(query(DeviceAttribute::L2CacheSize, info.cacheBytes));
  discovery.devices.push_back(
      {std::move(info),
       [device](const DeviceOptions &) { return openDriver(device); }});
  return {};
}

} // namespace cuda

Status discoverCudaDevices(Discovery &discovery) {
  cuda::Api api;
  GPUPRIM_TRY(api.getStatus());
  GPUPRIM_TRY(api.cuInit(0));
  int count = 0;
  GPUPRIM_TRY(api.cuDeviceGetCount(&count));
  for (int ordinal = 0; ordinal < count; ++ordinal)
    GPUPRIM_TRY(cuda::addDevice(api, ordinal, discovery));
  return {};
}

} // namespace gpuprim::runtime
