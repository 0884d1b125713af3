// Parses a module, runs the pipeline for each target, and seals the bundle.
#include "gpuprim/Compiler.h"

#include "Explain.h"
#include "Stages.h"

#include "gpuprim/Registration.h"
#include "gpuprim/Source.h"
#include "gpuprim/Target/BundleWriter.h"
#include "gpuprim/Target/TargetLookup.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::gpuprim;

namespace gpuprim {

namespace {

Result<std::vector<StageOptions>> getPipelines(const CompileOptions &options) {
  if (options.targets.empty())
    return makeError("no target was given");
  if (options.candidate < 0)
    return makeError("the candidate must not be negative, but is ",
                     options.candidate);

  std::vector<StageOptions> pipelines;
  for (const std::string &name : options.targets) {
    Result<Target> target = lookUpTarget(name, options.format);
    GPUPRIM_TRY(target);
    if (llvm::count(options.targets, name) > 1)
      return makeError("target '", name, "' was given more than once");
    pipelines.push_back({*target,
                         {.target = name,
                          .format = options.format,
                          .candidate = options.candidate,
                          .remarks = options.remarks,
                          .dropAssertions = options.dropAssertions},
                         options.fuse,
                         options.measureTraffic});
  }
  return pipelines;
}

/// Adds one target to `bundle`, and its description to `explanation`.
LogicalResult compileModule(ModuleOp source, const StageOptions &pipeline,
                            bundle::BundleT &bundle, raw_ostream &explanation) {
  OwningOpRef<ModuleOp> module = source.clone();
  PassManager passes(source.getContext());
  Explainer explainer(source, *module, passes);
  buildBundlePipeline(passes, pipeline);
  if (failed(passes.run(*module)))
    return failure();
  FailureOr<bundle::TargetT> target =
      translateToBundle(*module, pipeline.target.name);
  if (failed(target))
    return failure();
  bundle.targets.push_back(
      std::make_unique<bundle::TargetT>(std::move(*target)));
  explainer.print(pipeline.target.name, explanation);
  return success();
}

} // namespace

struct Compiler::State {
  /// A context never frees an attribute, and each kernel's binary is one.
  static constexpr int compilationsPerContext = 256;

  State() {
    DialectRegistry registry;
    registerGPUPrimDialects(registry);
    context.appendDialectRegistry(registry);
    context.printOpOnDiagnostic(false);
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  int compilations = 0;
};

Compiler::Compiler() = default;
Compiler::Compiler(Compiler &&) noexcept = default;
Compiler &Compiler::operator=(Compiler &&) noexcept = default;
Compiler::~Compiler() = default;

Result<Compilation> Compiler::compile(std::string_view source,
                                      const CompileOptions &options) {
  Result<std::vector<StageOptions>> pipelines = getPipelines(options);
  GPUPRIM_TRY(pipelines);
  if (!state || ++state->compilations == State::compilationsPerContext)
    state = std::make_unique<State>();

  auto buffer = prepareSource(source, options.sourceName);
  GPUPRIM_TRY(buffer);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(*buffer), SMLoc());
  std::string diagnostics;
  llvm::raw_string_ostream diagnosticStream(diagnostics);
  SourceMgrDiagnosticHandler handler(sources, &state->context,
                                     diagnosticStream);
  auto getDiagnostics = [&] {
    return Error{StringRef(diagnostics).rtrim().str(), ErrorKind::BuildFailed};
  };

  auto module = parseSourceFile<ModuleOp>(sources, &state->context);
  if (!module)
    return getDiagnostics();
  if (module->getBody()->empty())
    return makeError(options.sourceName,
                     ": error: there is no function to compile");

  Compilation compilation;
  llvm::raw_string_ostream explanation(compilation.explanation);
  bundle::BundleT bundle;
  for (const StageOptions &pipeline : *pipelines)
    if (failed(compileModule(*module, pipeline, bundle, explanation)))
      return getDiagnostics();
  Result<std::string> file = bundle::seal(bundle);
  GPUPRIM_TRY(file);
  compilation.bundle.assign(file->begin(), file->end());
  if (options.remarks)
    compilation.remarks = diagnostics;
  return compilation;
}

} // namespace gpuprim
