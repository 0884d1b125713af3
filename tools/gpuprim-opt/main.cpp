// An mlir-opt that also knows gpuprim's dialect and passes.
#include "gpuprim/Registration.h"
#include "gpuprim/Source.h"
#include "gpuprim/Support/File.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"

namespace {

using gpuprim::Result;

/// Whether the passes succeeded. If not, they have printed why.
Result<bool> optimize(const std::string &inputName, llvm::raw_ostream &output,
                      mlir::DialectRegistry &registry) {
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  bool isPiped = inputName == "-";
  Result<std::string> source = std::string();
  if (!config.shouldShowDialects() && !config.shouldListPasses())
    source = gpuprim::readFile(isPiped ? "/dev/stdin" : inputName,
                               gpuprim::file_limit::source);
  GPUPRIM_TRY(source);
  auto input = gpuprim::prepareSource(*source, isPiped ? "<stdin>" : inputName);
  GPUPRIM_TRY(input);
  return mlir::MlirOptMain(output, std::move(*input), registry, config)
      .succeeded();
}

/// MLIR's own driver would empty the output file before it reads the input.
Result<bool> run(const std::string &inputName, const std::string &outputName,
                 mlir::DialectRegistry &registry) {
  if (outputName == "-")
    return optimize(inputName, llvm::outs(), registry);
  std::string contents;
  llvm::raw_string_ostream output(contents);
  Result<bool> succeeded = optimize(inputName, output, registry);
  if (succeeded && *succeeded)
    GPUPRIM_TRY(gpuprim::writeFile(outputName, contents));
  return succeeded;
}

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM initialization(argc, argv);
  mlir::registerAllPasses();
  mlir::gpuprim::registerGPUPrimPasses();

  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::gpuprim::registerGPUPrimDialects(registry);
  auto [inputName, outputName] = mlir::registerAndParseCLIOptions(
      argc, argv, "Runs MLIR's and gpuprim's passes\n", registry);
  Result<bool> succeeded = run(inputName, outputName, registry);
  if (!succeeded)
    llvm::errs() << succeeded.error().message << '\n';
  return succeeded && *succeeded ? 0 : 1;
}
