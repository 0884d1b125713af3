// The order of gpuprim's passes.
#include "gpuprim/Pipeline.h"

#include "gpuprim/Conversion/Passes.h"
#include "gpuprim/Dialect/Transforms/Passes.h"
#include "gpuprim/Target/Passes.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace mlir::gpuprim;

void mlir::gpuprim::buildFusionStage(OpPassManager &passes,
                                     const PipelineOptions &options) {
  auto maxBuffers = static_cast<unsigned>(options.target.maxBuffers);
  // First, since upstream's folders would drop a layout without a word.
  passes.addPass(createCheckLayouts());
  passes.addPass(createDecompose({.maxBuffers = maxBuffers}));
  passes.addPass(createImport(
      {.target = std::string(options.target.name), .packedNibbles = true}));
  // Frontends compute sizes with affine ops, which a bundle cannot hold.
  passes.addPass(createLowerAffinePass());
  if (options.fuse)
    passes.addPass(createFuse({.maxBuffers = maxBuffers}));
}

void mlir::gpuprim::buildKernelStage(OpPassManager &passes,
                                     const PipelineOptions &options) {
  // The planner needs to know alignments, and which operands share bytes.
  passes.addPass(createAssignBuffers());
  passes.addPass(
      createConvertGPUPrimToGPU({.target = std::string(options.target.name),
                                 .batch = options.fuse,
                                 .candidate = options.candidate,
                                 .measureTraffic = options.measureTraffic}));
}

void mlir::gpuprim::buildBinaryStage(OpPassManager &passes,
                                     const PipelineOptions &options) {
  passes.addPass(createExpandNumerics());
  passes.addPass(createSerializeKernels({.format = options.format}));
}

void mlir::gpuprim::buildPipeline(OpPassManager &passes,
                                  const PipelineOptions &options) {
  buildFusionStage(passes, options);
  buildKernelStage(passes, options);
  buildBinaryStage(passes, options);
}

namespace {

struct TextualOptions : PassPipelineOptions<TextualOptions> {
  Option<std::string> target{
      *this, "target", llvm::cl::desc("The GPU to plan for, such as xe-hpc")};
  Option<std::string> format{
      *this, "format",
      llvm::cl::desc("spirv or ptx; by default the target's own")};
  Option<int> candidate{
      *this, "candidate",
      llvm::cl::desc("Which plan to take; 0 is the planner's best"),
      llvm::cl::init(0)};
};

LogicalResult buildFromText(OpPassManager &passes, StringRef text,
                            function_ref<LogicalResult(const Twine &)> report) {
  TextualOptions parsed;
  if (failed(parsed.parseFromString(text)))
    return failure();
  auto target = ::gpuprim::findTarget(parsed.target);
  if (!target)
    return report(target.error().message);
  buildPipeline(passes, {*target, parsed.format, parsed.candidate});
  return success();
}

} // namespace

void mlir::gpuprim::registerPipeline() {
  // PassPipelineRegistration has no way to refuse an option's value.
  registerPassPipeline(
      "gpuprim-pipeline", "Compile primitives to launches of GPU binaries",
      buildFromText, [](auto visit) { visit(TextualOptions()); });
}
