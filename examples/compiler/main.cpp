// A compiler from tensors to the LLVM dialect. gpuprim takes the memory-bound
// ops to the GPU, and the rest become loops on the CPU.
#include "gpuprim/Pipeline.h"
#include "gpuprim/Registration.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

namespace {

constexpr llvm::StringLiteral bufferization =
    "one-shot-bufferize{bufferize-function-boundaries},"
    "buffer-deallocation-pipeline";

constexpr llvm::StringLiteral hostLowering =
    "convert-bufferization-to-memref,convert-linalg-to-loops,"
    "expand-strided-metadata,lower-affine,convert-scf-to-cf,gpu-to-llvm,"
    "reconcile-unrealized-casts";

void buildExamplePipeline(mlir::OpPassManager &passes) {
  // Upstream cannot place deallocations once launches are lowered.
  mlir::gpuprim::PipelineOptions options;
  options.target = "xe-hpc";
  options.keepLaunches = true;
  llvm::cantFail(mlir::gpuprim::buildPipeline(passes, options));
  (void)mlir::parsePassPipeline(bufferization, passes);
  mlir::gpuprim::buildLaunchLowering(passes);
  (void)mlir::parsePassPipeline(hostLowering, passes);
}

} // namespace

int main(int argc, char **argv) {
  mlir::registerAllPasses();
  mlir::PassPipelineRegistration<> pipeline(
      "example-pipeline", "Compile tensors for a CPU and a GPU",
      buildExamplePipeline);

  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::gpuprim::registerGPUPrimDialects(registry);
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "An example compiler\n", registry));
}
