// What the back ends have in common: waiting, recording and timing.

#include "Driver.h"

#include <algorithm>

namespace gpuprim::runtime {
namespace {

struct BoundKernels : Graph {
  explicit BoundKernels(Driver &driver) : driver(driver) {}
  Status submit(const Queue &queue) override {
    return driver.submit(launches, queue);
  }

  Driver &driver;
  std::vector<std::unique_ptr<Kernel>> kernels;
  std::vector<Launch> launches;
};

} // namespace

Result<std::unique_ptr<Graph>>
Driver::record(std::span<const Launch> launches) {
  auto graph = std::make_unique<BoundKernels>(*this);
  for (const Launch &launch : launches) {
    Result<std::unique_ptr<Kernel>> kernel =
        launch.kernel->module->createKernel();
    GPUPRIM_TRY(kernel);
    GPUPRIM_TRY((*kernel)->setArguments(launch.arguments));
    graph->launches.push_back({kernel->get(), launch.groups});
    graph->kernels.push_back(std::move(*kernel));
  }
  return {std::move(graph)};
}

Status waitStubbornly(const std::function<Status()> &wait) {
  // A wait can fail for want of memory while the device still runs.
  constexpr int retries = 3;
  Status first = wait();
  bool hasEnded = static_cast<bool>(first);
  for (int retry = 0; retry < retries && !hasEnded; ++retry)
    hasEnded = static_cast<bool>(wait());
  return first;
}

void Driver::drain() noexcept {
  try {
    (void)finish({});
  } catch (const std::bad_alloc &) {
    // The wait failed, and there was no memory for its message.
    return;
  }
}

Status Driver::finish(const Status &enqueued) {
  Status waited = waitStubbornly([this] { return synchronize(); });
  return enqueued ? waited : enqueued;
}

Result<double>
Driver::time(int64_t runs,
             const std::function<Status(int64_t run, const Queue &)> &enqueue) {
  if (runs < 1)
    return makeError("timing needs at least 1 run, but got ", runs);
  constexpr int warmUpRounds = 1;
  constexpr int measuredRounds = 5;
  auto enqueueRound = [&](const Queue &queue) -> Status {
    for (int64_t run = 0; run < runs; ++run)
      GPUPRIM_TRY(enqueue(run, queue));
    return {};
  };
  GPUPRIM_TRY(synchronize());
  Result<std::vector<double>> seconds =
      timeRounds(enqueueRound, warmUpRounds + measuredRounds);
  GPUPRIM_TRY(seconds);
  std::span<double> measured = std::span(*seconds).subspan(warmUpRounds);
  std::ranges::sort(measured);
  return measured[measuredRounds / 2] / static_cast<double>(runs);
}

} // namespace gpuprim::runtime
