// The passes that work within the gpuprim dialect.
#ifndef GPUPRIM_TRANSFORMS_PASSES_TD
#define GPUPRIM_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

// Passes on tensors.

// Passes on buffers.

// Passes on kernels.

#endif // GPUPRIM_TRANSFORMS_PASSES_TD
