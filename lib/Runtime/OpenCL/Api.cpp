// Names and classifies OpenCL's error codes, and looks up its extension
// functions.

#include "OpenCL/Api.h"

namespace gpuprim::runtime::opencl {

std::string Api::describe(int64_t code) const {
  switch (code) {
    GPUPRIM_NAME_CODE(CL_BUILD_PROGRAM_FAILURE);
    GPUPRIM_NAME_CODE(CL_DEVICE_NOT_AVAILABLE);
    GPUPRIM_NAME_CODE(CL_DEVICE_NOT_FOUND);
    GPUPRIM_NAME_CODE(CL_INVALID_ARG_SIZE);
    GPUPRIM_NAME_CODE(CL_INVALID_ARG_VALUE);
    GPUPRIM_NAME_CODE(CL_INVALID_BINARY);
    GPUPRIM_NAME_CODE(CL_INVALID_BUFFER_SIZE);
    GPUPRIM_NAME_CODE(CL_INVALID_BUILD_OPTIONS);
    GPUPRIM_NAME_CODE(CL_INVALID_COMMAND_QUEUE);
    GPUPRIM_NAME_CODE(CL_INVALID_CONTEXT);
    GPUPRIM_NAME_CODE(CL_INVALID_DEVICE);
    GPUPRIM_NAME_CODE(CL_INVALID_EVENT_WAIT_LIST);
    GPUPRIM_NAME_CODE(CL_INVALID_KERNEL_ARGS);
    GPUPRIM_NAME_CODE(CL_INVALID_KERNEL_NAME);
    GPUPRIM_NAME_CODE(CL_INVALID_OPERATION);
    GPUPRIM_NAME_CODE(CL_INVALID_VALUE);
    GPUPRIM_NAME_CODE(CL_INVALID_WORK_GROUP_SIZE);
    GPUPRIM_NAME_CODE(CL_MEM_COPY_OVERLAP);
    GPUPRIM_NAME_CODE(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    GPUPRIM_NAME_CODE(CL_OUT_OF_HOST_MEMORY);
    GPUPRIM_NAME_CODE(CL_OUT_OF_RESOURCES);
  default:
    return "OpenCL error " + std::to_string(code);
  }
}

ErrorKind Api::classify(int64_t code) const {
  switch (code) {
  case CL_DEVICE_NOT_FOUND:
  case CL_PLATFORM_NOT_FOUND_KHR:
    return ErrorKind::NotFound;
  case CL_DEVICE_NOT_AVAILABLE:
    return ErrorKind::DeviceLost;
  case CL_INVALID_BUFFER_SIZE:
  case CL_MEM_OBJECT_ALLOCATION_FAILURE:
  case CL_OUT_OF_HOST_MEMORY:
    return ErrorKind::OutOfMemory;
  case CL_BUILD_PROGRAM_FAILURE:
    return ErrorKind::BuildFailed;
  default:
    return ErrorKind::Driver;
  }
}

void *MemoryApi::find(const char *name) {
  void *address = api.clGetExtensionFunctionAddressForPlatform.callUnchecked(
      platform, name);
  if (!address)
    status = makeError("the OpenCL platform lacks ", name)
                 .as(ErrorKind::Unsupported);
  return address;
}

} // namespace gpuprim::runtime::opencl
