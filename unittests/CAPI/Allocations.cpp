// Replaces operator new, and finds from the stack which library called it.

#include "Allocations.h"

#include <dlfcn.h>
#include <execinfo.h>

#include <array>
#include <cstdlib>
#include <span>
#include <string_view>

static thread_local int *allocationCount = nullptr;

/// Looks past this program's frames, and those of the C++ library's own code.
static bool isCalledByRuntime() {
  std::array<void *, 16> frames{};
  Dl_info self{};
  dladdr(reinterpret_cast<void *>(&isCalledByRuntime), &self);
  // Under a sanitizer, the first frame is its wrapper of `backtrace`.
  int depth = backtrace(frames.data(), frames.size());
  for (void *frame : std::span(frames).first(depth).subspan(1)) {
    Dl_info place{};
    if (!dladdr(frame, &place))
      return false;
    std::string_view file = place.dli_fname;
    if (place.dli_fbase != self.dli_fbase &&
        file.find("libstdc++") == std::string_view::npos)
      return file.find("libgpuprim.so") != std::string_view::npos;
  }
  return false;
}

void *operator new(size_t bytes) {
  if (allocationCount && isCalledByRuntime())
    ++*allocationCount;
  if (void *memory = std::malloc(bytes))
    return memory;
  throw std::bad_alloc();
}

void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }

int gpuprim::host::countAllocations(const std::function<void()> &work) {
  int count = 0;
  allocationCount = &count;
  work();
  allocationCount = nullptr;
  return count;
}
