// The `mgpu` functions that upstream lowers the `gpu` dialect to. They cannot
// return an error, so here alone gpuprim prints the cause and exits.
//
// A device has one in-order queue. Every stream is that queue, and an event is
// complete when the queue is.
#include "Session.h"

#include "gpuprim/Bundle/KernelLabel.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <iostream>

namespace gpuprim::wrappers {
namespace {

/// Skips destructors, which would call back into a library that has failed.
[[noreturn]] void exitWith(const Error &error) {
  std::cout.flush();
  (void)std::fflush(nullptr);
  std::cerr << "gpuprim: error: " << error.message << '\n';
  std::_Exit(EXIT_FAILURE);
}

template <typename Outcome>
Outcome require(Outcome outcome) {
  if (!outcome)
    exitWith(outcome.error());
  return outcome;
}

void check(Status status) { (void)require(std::move(status)); }

std::string_view getSetting(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

bool isSet(const char *name) {
  return !getSetting(name).empty() && getSetting(name) != "0";
}

/// Null until the device is needed. It is never destroyed, as a program's own
/// destructors may still free memory after this library's have run.
std::atomic<Session *> openSession = nullptr;

Session &openDevice() {
  openSession = new Session(*require(
      runtime::Device::open(getSetting("GPUPRIM_DEVICE"),
                            {.buildQuickly = isSet("GPUPRIM_BUILD_QUICKLY")})));
  // Registered after the driver's handlers, so that it runs before them.
  (void)std::atexit([] { openSession.load()->beginExit(); });
  return *openSession;
}

Session &getSession() {
  static Session &session = openDevice();
  return session;
}

[[gnu::destructor]] void printStatistics() {
  if (!isSet("GPUPRIM_STATISTICS"))
    return;
  Statistics counts = openSession ? getSession().getStatistics() : Statistics();
  std::cerr << "gpuprim: launches=" << counts.launches
            << " waits=" << counts.waits << " uploaded=" << counts.bytesUploaded
            << " downloaded=" << counts.bytesDownloaded
            << " unfreed=" << counts.allocationsLeft << '\n';
}

template <typename Element>
void fill(void *destination, Element value, size_t count) {
  constexpr size_t chunk = size_t{1} << 20;
  std::vector<Element> values(std::min(count, chunk), value);
  auto *next = static_cast<Element *>(destination);
  for (size_t part = 0; count != 0; next += part, count -= part) {
    part = std::min(count, chunk);
    check(getSession().copy(next, values.data(),
                            static_cast<int64_t>(part * sizeof(Element))));
  }
}

struct Extent {
  intptr_t x, y, z;
};

Status launchModule(Module &module, Extent grid, Extent block,
                    int32_t sharedBytes, std::span<void *const> arguments) {
  if (grid.y != 1 || grid.z != 1 ||
      std::cmp_not_equal(block.x, module.source->groupSize) || block.y != 1 ||
      block.z != 1 || sharedBytes != 0)
    return makeError("it needs a grid of N x 1 x 1, blocks of ",
                     module.source->groupSize,
                     " x 1 x 1, and no dynamic shared memory");
  return getSession().launch(module, grid.x, arguments);
}

} // namespace

extern "C" {

Module *mgpuModuleLoad(const char *code, size_t bytes) {
  return new Module{bundle::readLabel({code, bytes})};
}

Module *mgpuModuleLoadJIT(const char *text, int32_t /*optimization*/) {
  return new Module{bundle::readLabel(text)};
}

void mgpuModuleUnload(Module *module) {
  if (openSession)
    getSession().unload(*module);
  delete module;
}

Module *mgpuModuleGetFunction(Module *module, const char *name) {
  if (!module->source)
    exitWith(module->source.error().prefixed("cannot launch '", name, "': "));
  if (module->source->name != name)
    exitWith(makeError("a binary has the kernel '", module->source->name,
                       "', and none named '", name, "'"));
  return module;
}

void mgpuLaunchKernel(Module *module, intptr_t gridX, intptr_t gridY,
                      intptr_t gridZ, intptr_t blockX, intptr_t blockY,
                      intptr_t blockZ, int32_t sharedBytes, void * /*stream*/,
                      void **arguments, void ** /*extra*/, size_t count) {
  Status status =
      launchModule(*module, {gridX, gridY, gridZ}, {blockX, blockY, blockZ},
                   sharedBytes, {arguments, count});
  if (!status)
    exitWith(status.error().prefixed("cannot launch '", module->source->name,
                                     "': "));
}

void *mgpuStreamCreate() { return &getSession(); }
void mgpuStreamDestroy(void * /*stream*/) {}
void mgpuStreamSynchronize(void * /*stream*/) { check(getSession().wait()); }
void mgpuStreamWaitEvent(void * /*stream*/, void * /*event*/) {}

void *mgpuEventCreate() { return &getSession(); }
void mgpuEventDestroy(void * /*event*/) {}
void mgpuEventRecord(void * /*event*/, void * /*stream*/) {}
void mgpuEventSynchronize(void * /*event*/) { check(getSession().wait()); }

void *mgpuMemAlloc(int64_t bytes, void * /*stream*/, bool isHostShared) {
  return *require(getSession().allocate(
      bytes, isHostShared ? runtime::MemoryKind::PinnedHost
                          : runtime::MemoryKind::Device));
}

void mgpuMemFree(void *memory, void * /*stream*/) {
  check(getSession().release(memory));
}

void mgpuMemcpy(void *destination, const void *source, int64_t bytes,
                void * /*stream*/) {
  check(getSession().copy(destination, source, bytes));
}

void mgpuMemset32(void *destination, uint32_t value, size_t count,
                  void * /*stream*/) {
  fill(destination, value, count);
}

void mgpuMemset16(void *destination, uint16_t value, size_t count,
                  void * /*stream*/) {
  fill(destination, value, count);
}

void mgpuSetDefaultDevice(int32_t index) {
  if (index != 0)
    exitWith(makeError("gpu.set_default_device got ", index,
                       ", but there is only device 0: the one that "
                       "GPUPRIM_DEVICE names"));
}

} // extern "C"

} // namespace gpuprim::wrappers
