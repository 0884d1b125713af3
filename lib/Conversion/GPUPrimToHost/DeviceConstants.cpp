// Uploads constants when upstream loads a `gpu.binary`: in a global
// constructor.
#include "DeviceConstants.h"

#include "DeviceMemory.h"

#include "gpuprim/Dialect/IR/Signature.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::gpuprim {

static Value getGlobal(ImplicitLocOpBuilder &builder, memref::GlobalOp global) {
  return memref::GetGlobalOp::create(builder, global.getType(),
                                     global.getSymName());
}

DeviceConstants::Globals DeviceConstants::createGlobals(Location loc,
                                                        ElementsAttr value) {
  OpBuilder builder(loc.getContext());
  auto create = [&](const Twine &name, MemRefType type, Attribute initial) {
    // The host's bufferization reuses a constant that has this alignment.
    auto global = memref::GlobalOp::create(
        builder, loc, name.str(), builder.getStringAttr("private"), type,
        initial, /*constant=*/initial == value,
        builder.getI64IntegerAttr(defaultAlignment));
    symbols.insert(global);
    return global;
  };
  std::string name = "gpuprim_constant" + std::to_string(globals.size());
  auto type =
      MemRefType::get(value.getShapedType().getShape(), value.getElementType());
  return {create(name, type, value),
          create(name + "_on_device", MemRefType::get({}, type),
                 builder.getUnitAttr())};
}

Value DeviceConstants::get(ImplicitLocOpBuilder &builder, ElementsAttr value) {
  if (!globals.contains(value))
    globals.insert({value, createGlobals(builder.getLoc(), value)});
  return memref::LoadOp::create(
      builder, getGlobal(builder, globals[value].copy), ValueRange());
}

ArrayAttr DeviceConstants::createHook(
    StringRef name,
    function_ref<void(ImplicitLocOpBuilder &, Globals)> emitEach) {
  ImplicitLocOpBuilder builder(symbols.getOp()->getLoc(),
                               symbols.getOp()->getContext());
  auto function = LLVM::LLVMFuncOp::create(
      builder, name,
      LLVM::LLVMFunctionType::get(builder.getType<LLVM::LLVMVoidType>(), {}),
      LLVM::Linkage::Internal);
  StringAttr symbol = symbols.insert(function);
  builder.setInsertionPointToStart(function.addEntryBlock(builder));
  for (const auto &[value, each] : globals)
    emitEach(builder, each);
  LLVM::ReturnOp::create(builder, ValueRange());
  return builder.getArrayAttr({FlatSymbolRefAttr::get(symbol)});
}

void DeviceConstants::finish() {
  if (globals.empty())
    return;
  ArrayAttr upload =
      createHook("gpuprim_upload_constants", [](auto &builder, Globals each) {
        Value copy = allocateOnDevice(builder, each.contents.getType());
        transfer(builder, getGlobal(builder, each.contents), copy);
        memref::StoreOp::create(builder, copy, getGlobal(builder, each.copy),
                                ValueRange());
      });
  ArrayAttr release =
      createHook("gpuprim_free_constants", [](auto &builder, Globals each) {
        freeOnDevice(builder,
                     memref::LoadOp::create(
                         builder, getGlobal(builder, each.copy), ValueRange()));
      });

  auto module = cast<ModuleOp>(symbols.getOp());
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  // That of a `gpu.binary`, so the host's own constructors can launch.
  ArrayAttr priority = builder.getI32ArrayAttr({123});
  ArrayAttr noData = builder.getArrayAttr({builder.getAttr<LLVM::ZeroAttr>()});
  LLVM::GlobalCtorsOp::create(builder, upload, priority, noData);
  LLVM::GlobalDtorsOp::create(builder, release, priority, noData);
}

} // namespace mlir::gpuprim
