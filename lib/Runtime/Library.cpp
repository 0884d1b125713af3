// Loads a driver's shared library, and keeps track of how its calls fail.

#include "Library.h"

#include <dlfcn.h>

namespace gpuprim::runtime {

Library::Library(std::string path)
    : path(std::move(path)),
      handle(dlopen(this->path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (!handle)
    status = makeError(dlerror());
}

void *Library::findSymbol(const char *name) {
  void *address = handle ? dlsym(handle, name) : nullptr;
  if (!address && status)
    status = makeError(path, " is too old: it lacks ", name);
  return address;
}

Status Library::check(const char *call, int64_t code) {
  if (code == 0)
    return {};
  Error error = makeError(call, " failed: ", describe(code));
  if (meansDeviceLost(code))
    loss = makeError("the device was lost when ", error.message);
  return error;
}

} // namespace gpuprim::runtime
