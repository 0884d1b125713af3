// A call of any function, with a new allocation of a host for each buffer.
#pragma once

#include "Host.h"

namespace gpuprim::host {

class HostCall {
public:
  /// Each `?` dim is `extent`.
  HostCall(Host &host, const gpuprim_function *function, int64_t extent,
           bool isPinnedHost);
  HostCall(const HostCall &) = delete;
  HostCall &operator=(const HostCall &) = delete;

  std::vector<gpuprim_buffer> arguments;
  std::vector<gpuprim_buffer> results;
  gpuprim_call call{sizeof(call)};

private:
  void chooseShapes(const gpuprim_function *function, int64_t extent);

  std::vector<std::vector<int64_t>> dims;
  std::vector<gpuprim_shape> shapes;
};

} // namespace gpuprim::host
