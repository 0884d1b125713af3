// The one place that needs LLVM's NVPTX back end to be linked.
#pragma once

namespace mlir::gpuprim {

/// Registers the back end, unless this build leaves it out.
[[nodiscard]] bool initializeNVPTX();

} // namespace mlir::gpuprim
