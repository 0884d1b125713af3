// What a tool calls to parse gpuprim's input and to name its passes.
#pragma once

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::gpuprim {

/// Adds gpuprim and the upstream dialects that its input and passes use.
void registerGPUPrimDialects(DialectRegistry &registry);

/// Makes gpuprim's passes and `gpuprim-pipeline` available by name. Later calls
/// do nothing.
void registerGPUPrimPasses();

} // namespace mlir::gpuprim
