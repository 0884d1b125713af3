// What the handles of libgpuprim hold, where more than one file looks inside.
#pragma once

#include "Boundary.h"
#include "gpuprim/Runtime/Executable.h"

#include <mutex>
#include <unordered_map>

namespace gpuprim::capi {

LastError &getThreadError();

/// Runs `body`, and reports its failure through gpuprim_last_error.
template <typename Body>
gpuprim_status guard(const Body &body) noexcept {
  return guard(getThreadError, body);
}

/// Sets `*handle` to one that holds what `make` returns, or to null.
template <typename Handle, typename Make>
gpuprim_status guardCreation(Handle **handle, const Make &make) {
  return guard([&]() -> Status {
    if (!handle)
      return makeError("the place for the new handle is null");
    *handle = nullptr;
    auto made = make();
    GPUPRIM_TRY(made);
    *handle = new Handle(std::move(*made));
    return {};
  });
}

/// Null and empty names mean the same.
inline std::string_view viewName(const char *name) { return name ? name : ""; }

inline Result<std::string_view> viewBytes(const void *data, size_t bytes) {
  if (bytes != 0)
    GPUPRIM_REQUIRE(data);
  return std::string_view(static_cast<const char *>(data), bytes);
}

/// Names, as an array of C strings.
struct NameList {
  explicit NameList(std::vector<std::string> list) : names(std::move(list)) {
    for (const std::string &name : names)
      pointers.push_back(name.c_str());
  }

  std::vector<std::string> names;
  std::vector<const char *> pointers;
};

} // namespace gpuprim::capi

struct gpuprim_bundle {
  explicit gpuprim_bundle(gpuprim::runtime::Bundle loaded)
      : bundle(std::move(loaded)), targets(bundle.getTargets()),
        functions(bundle.getFunctionNames()) {}

  gpuprim::runtime::Bundle bundle;
  gpuprim::capi::NameList targets;
  gpuprim::capi::NameList functions;
};

struct gpuprim_function {
  explicit gpuprim_function(gpuprim::runtime::Function found);

  struct BuildFlags {
    std::string levelZero;
    std::string openClGpu;
    std::string openClCpu;
  };

  gpuprim::runtime::Function function;
  /// For each kernel.
  std::vector<BuildFlags> buildFlags;
};

struct gpuprim_plan {
  explicit gpuprim_plan(gpuprim::runtime::CallPlan plan)
      : plan(std::move(plan)) {}

  gpuprim::runtime::CallPlan plan;
};

struct gpuprim_device {
  explicit gpuprim_device(gpuprim::runtime::Device device)
      : device(std::move(device)) {}

  gpuprim::runtime::Device device;
  /// Guards `allocations`.
  std::mutex mutex;
  std::unordered_map<void *, gpuprim::runtime::Allocation> allocations;
};
