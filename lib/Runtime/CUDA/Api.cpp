// Names and classifies CUDA's error codes, and switches between its contexts.

#include "CUDA/Api.h"

namespace gpuprim::runtime::cuda {

std::string Api::describe(int64_t code) const {
  const char *name = nullptr;
  cuGetErrorName.callUnchecked(static_cast<Code>(code), &name);
  return name ? name : "CUDA error " + std::to_string(code);
}

ErrorKind Api::classify(int64_t code) const {
  switch (code) {
  case 2: // OUT_OF_MEMORY
    return ErrorKind::OutOfMemory;
  case 100: // NO_DEVICE
    return ErrorKind::NotFound;
  case 200: // INVALID_IMAGE
  case 209: // NO_BINARY_FOR_GPU
  case 218: // INVALID_PTX
  case 222: // UNSUPPORTED_PTX_VERSION
    return ErrorKind::BuildFailed;
  case 214: // ECC_UNCORRECTABLE
  case 700: // ILLEGAL_ADDRESS
  case 702: // LAUNCH_TIMEOUT
  case 710: // ASSERT
  case 714: // HARDWARE_STACK_ERROR
  case 715: // ILLEGAL_INSTRUCTION
  case 716: // MISALIGNED_ADDRESS
  case 717: // INVALID_ADDRESS_SPACE
  case 718: // INVALID_PC
  case 719: // LAUNCH_FAILED
    return ErrorKind::DeviceLost;
  default:
    return ErrorKind::Driver;
  }
}

ContextScope::ContextScope(const Api &api, Context context) : api(api) {
  Context current = nullptr;
  api.cuCtxGetCurrent.callUnchecked(&current);
  if (current != context)
    isPushed = api.cuCtxPushCurrent.callUnchecked(context) == 0;
}

ContextScope::~ContextScope() {
  Context popped = nullptr;
  if (isPushed)
    api.cuCtxPopCurrent.callUnchecked(&popped);
}

} // namespace gpuprim::runtime::cuda
