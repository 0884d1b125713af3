// Records launches for the back ends that have no graphs of their own.

#include "Driver.h"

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

} // namespace gpuprim::runtime
