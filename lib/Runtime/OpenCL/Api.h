// The OpenCL functions that the back end calls.
#pragma once

#include "Driver.h"
#include "Library.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>

namespace gpuprim::runtime::opencl {

/// The library is the ICD loader, or one vendor's runtime.
class Api : public Library {
public:
  using Library::Library;

  GPUPRIM_ENTRY(clBuildProgram);
  GPUPRIM_ENTRY(clCreateCommandQueueWithProperties);
  GPUPRIM_ENTRY(clCreateContext);
  GPUPRIM_ENTRY(clCreateKernel);
  GPUPRIM_ENTRY(clCreateProgramWithIL);
  GPUPRIM_ENTRY(clCreateUserEvent);
  GPUPRIM_ENTRY(clEnqueueMarkerWithWaitList);
  GPUPRIM_ENTRY(clEnqueueNDRangeKernel);
  GPUPRIM_ENTRY(clFinish);
  GPUPRIM_ENTRY(clGetDeviceIDs);
  GPUPRIM_ENTRY(clGetDeviceInfo);
  GPUPRIM_ENTRY(clGetEventProfilingInfo);
  GPUPRIM_ENTRY(clGetExtensionFunctionAddressForPlatform);
  GPUPRIM_ENTRY(clGetPlatformIDs);
  GPUPRIM_ENTRY(clGetProgramBuildInfo);
  GPUPRIM_ENTRY(clReleaseCommandQueue);
  GPUPRIM_ENTRY(clReleaseContext);
  GPUPRIM_ENTRY(clReleaseEvent);
  GPUPRIM_ENTRY(clReleaseKernel);
  GPUPRIM_ENTRY(clReleaseProgram);
  GPUPRIM_ENTRY(clSetKernelArg);
  GPUPRIM_ENTRY(clSetUserEventStatus);

private:
  std::string describe(int64_t code) const override;
};

/// Intel's extension for unified shared memory, which each platform supplies.
class MemoryApi {
  void *find(const char *name);

  Api &api;
  cl_platform_id platform;
  Status status;

public:
  MemoryApi(Api &api, cl_platform_id platform) : api(api), platform(platform) {}
  Status getStatus() const { return status; }

#define GPUPRIM_EXTENSION(name)                                                \
  Entry<decltype(::name)> name { api, #name, find(#name) }
  GPUPRIM_EXTENSION(clDeviceMemAllocINTEL);
  GPUPRIM_EXTENSION(clEnqueueMemFillINTEL);
  GPUPRIM_EXTENSION(clEnqueueMemcpyINTEL);
  GPUPRIM_EXTENSION(clGetMemAllocInfoINTEL);
  GPUPRIM_EXTENSION(clHostMemAllocINTEL);
  GPUPRIM_EXTENSION(clMemFreeINTEL);
  GPUPRIM_EXTENSION(clSetKernelArgMemPointerINTEL);
#undef GPUPRIM_EXTENSION
};

/// What a driver needs to know of a device that discovery found.
struct DeviceDetails {
  std::string libraryPath;
  cl_platform_id platform;
  cl_device_id device;
  bool isGpu;
  bool reachesPlainMemory;
  uint64_t maxAllocationBytes;
};

Result<std::unique_ptr<Driver>> openDriver(const DeviceDetails &details,
                                           const DeviceOptions &options);

} // namespace gpuprim::runtime::opencl
