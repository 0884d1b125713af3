// Names CUDA's error codes.

#include "CUDA/Api.h"

namespace gpuprim::runtime::cuda {

std::string Api::describe(int64_t code) const {
  const char *name = nullptr;
  cuGetErrorName.callUnchecked(static_cast<Code>(code), &name);
  return name ? name : "CUDA error " + std::to_string(code);
}

} // namespace gpuprim::runtime::cuda
