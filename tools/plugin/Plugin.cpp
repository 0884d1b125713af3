// The entry points through which an unchanged mlir-opt loads gpuprim.
#include "gpuprim/Registration.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

#include <mutex>

namespace {

/// MLIR refuses a second pipeline of one name, and both flags may be given.
void registerPassesOnce() {
  static std::once_flag registered;
  std::call_once(registered, mlir::gpuprim::registerGPUPrimPasses);
}

/// The passes come along, so that one flag is enough.
void registerDialectsAndPasses(mlir::DialectRegistry *registry) {
  mlir::gpuprim::registerGPUPrimDialects(*registry);
  registerPassesOnce();
}

} // namespace

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "gpuprim", GPUPRIM_VERSION,
          registerDialectsAndPasses};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "gpuprim", GPUPRIM_VERSION,
          registerPassesOnce};
}
