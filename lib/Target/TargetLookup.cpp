// Finds the target that an option or an attribute names.
#include "gpuprim/Target/TargetLookup.h"

namespace mlir::gpuprim {

using ::gpuprim::KernelFormat;
using ::gpuprim::makeError;
using ::gpuprim::Result;
using ::gpuprim::Target;

Result<Target> lookUpTarget(StringRef name, StringRef format) {
  if (!llvm::is_contained({"", "spirv", "ptx"}, format))
    return makeError("unknown format '", format.str(),
                     "'; the formats are spirv and ptx");
  Result<Target> target = ::gpuprim::findTarget(name);
  GPUPRIM_TRY(target);
  if (format == "ptx" && target->format != KernelFormat::PTX)
    return makeError("target '", name.str(), "' takes spirv, not ptx");
  if (format == "spirv")
    target->format = KernelFormat::SPIRV;
  return target;
}

FailureOr<Target> lookUpTarget(Location loc, StringRef name, StringRef format) {
  Result<Target> target = lookUpTarget(name, format);
  if (!target)
    return emitError(loc, target.error().message);
  return *target;
}

} // namespace mlir::gpuprim
