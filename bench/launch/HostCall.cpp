// Asks a function what buffers it needs, and allocates them.

#include "HostCall.h"

#include <algorithm>

namespace gpuprim::host {

void HostCall::chooseShapes(const gpuprim_function *function, int64_t extent) {
  bool isDynamic = false;
  for (size_t i = 0; i < call.argument_count; ++i) {
    gpuprim_tensor_type type{sizeof(type)};
    check(gpuprim_function_get_argument(function, i, &type));
    std::vector<int64_t> &chosen =
        dims.emplace_back(type.dims, type.dims + type.rank);
    isDynamic |= std::ranges::count(chosen, GPUPRIM_DYNAMIC) != 0;
    std::ranges::replace(chosen, GPUPRIM_DYNAMIC, extent);
    shapes.push_back({type.rank, chosen.data()});
  }
  call.shapes = isDynamic ? shapes.data() : nullptr;
}

HostCall::HostCall(Host &host, const gpuprim_function *function, int64_t extent,
                   bool isPinnedHost) {
  gpuprim_function_info info{sizeof(info)};
  check(gpuprim_function_get_info(function, &info));
  call.argument_count = info.argument_count;
  call.result_count = info.result_count;
  chooseShapes(function, extent);

  auto plan = make(gpuprim_plan_create, gpuprim_plan_release, function,
                   shapes.data(), shapes.size());
  auto allocate = [&](size_t bytes) {
    return gpuprim_buffer{
        bytes == 0 ? nullptr : host.allocate(bytes, isPinnedHost), bytes};
  };
  gpuprim_tensor_size size{sizeof(size)};
  for (size_t i = 0; i < call.argument_count; ++i) {
    check(gpuprim_plan_get_argument(plan.get(), i, &size));
    arguments.push_back(allocate(size.bytes));
  }
  for (size_t i = 0; i < call.result_count; ++i) {
    gpuprim_tensor_type type{sizeof(type)};
    check(gpuprim_function_get_result(function, i, &type));
    check(gpuprim_plan_get_result(plan.get(), i, &size));
    results.push_back(type.tied_to == -1 ? allocate(size.bytes)
                                         : arguments[type.tied_to]);
  }
  gpuprim_plan_info needs{sizeof(needs)};
  check(gpuprim_plan_get_info(plan.get(), &needs));
  call.arguments = arguments.data();
  call.results = results.data();
  call.workspace = allocate(needs.workspace_bytes);
}

} // namespace gpuprim::host
