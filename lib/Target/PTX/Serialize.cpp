// Runs LLVM's NVPTX back end on a kernel. The driver optimizes PTX again, so
// none of LLVM's middle end runs.
#include "../Serializers.h"
#include "Backend.h"
#include "LowerToNVVM.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::gpuprim {

namespace {

constexpr int64_t warpSize = 32;

FailureOr<std::unique_ptr<llvm::TargetMachine>>
createTargetMachine(Location loc, StringRef chip) {
  if (!initializeNVPTX())
    return emitError(loc, "cannot write PTX, since gpuprim was built without "
                          "LLVM's NVPTX back end");
  llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return emitError(loc, "this LLVM cannot write PTX: ") << error;
  llvm::TargetOptions options;
  // Gives each multiply and add a rounding mode, so that the driver keeps them
  // apart too.
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, chip, "+ptx80", options, std::nullopt,
                                  std::nullopt, llvm::CodeGenOptLevel::Less));
}

} // namespace

void getPTXDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, cf::ControlFlowDialect,
                  vector::VectorDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
}

FailureOr<std::string> serializeToPTX(gpu::GPUFuncOp kernel,
                                      const KernelInfo &info) {
  if (info.subGroupSize != warpSize)
    return kernel.emitError("PTX has sub-groups of ")
           << warpSize << ", but the kernel assumes " << info.subGroupSize;
  auto machine = createTargetMachine(kernel.getLoc(), info.target);
  OwningOpRef<ModuleOp> lowered = lowerToNVVM(kernel, info);
  if (failed(machine) || !lowered)
    return failure();
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module =
      translateModuleToLLVMIR(*lowered, context);
  if (!module)
    return failure();
  module->setTargetTriple((*machine)->getTargetTriple());
  module->setDataLayout((*machine)->createDataLayout());

  SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  llvm::legacy::PassManager passes;
  if ((*machine)->addPassesToEmitFile(passes, stream, nullptr,
                                      llvm::CodeGenFileType::AssemblyFile))
    return kernel.emitError("this LLVM cannot print PTX");
  passes.run(*module);
  return std::string(text);
}

} // namespace mlir::gpuprim
